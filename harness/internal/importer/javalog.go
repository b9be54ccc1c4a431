package importer

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"leadfoot/harness/internal/importer/stamp"
	"leadfoot/internal/hotspot"
	"leadfoot/internal/hotspot/unifiedlog"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

func (im *importer) readJavaLog(r io.Reader) error {
	log, err := unifiedlog.Read(r)
	if err != nil {
		return err
	}
	all := log.Processes
	if im.Process > len(all) {
		return fmt.Errorf("--process %d is not among the %d JVMs of the log", im.Process, len(all))
	}
	p := slices.MaxFunc(all, func(a, b *unifiedlog.Process) int { return len(a.Pauses) - len(b.Pauses) })
	if im.Process != 0 {
		p = all[im.Process-1]
	} else if len(all) > 1 {
		im.warnOfSeveral(len(all), slices.Index(all, p)+1)
	}
	if log.Cut {
		im.warn(warning.LogCut, "the compressed log ends early, and was read up to there")
	}
	if n := log.Unreadable.Count; n > 0 {
		im.warn(warning.LinesSkipped, fmt.Sprintf("some pauses have no time that can be right, and were left out: "+
			"%d (%v)", n, log.Unreadable))
	}
	logged := &loggedProcess{
		about:  recording.Program{Events: "gclog", Runtime: hotspot.Name, RuntimeVersion: p.Version},
		events: p.Events,
	}
	if p.FirstID > 0 {
		logged.from = p.Pauses[0].Start().Sub(0)
		im.warnOfLateStart(p.FirstID+1, logged.from.Round(time.Millisecond))
	}
	im.describeJavaLog(p)
	if err := im.takeLogged(logged); err != nil || p.Started.IsZero() {
		return err
	}
	im.program.began = stamp.Unix(time.Duration(p.Started.UnixNano()), time.Millisecond)
	im.program.beganError, im.program.hasClock = time.Millisecond/2, true
	return nil
}

func (im *importer) describeJavaLog(p *unifiedlog.Process) {
	about := strings.TrimSpace(cmp.Or(p.Version, "a JVM") + " " + p.Collector)
	im.describe("Log", im.JavaLog, fmt.Sprintf("%s, from line %d: %d pauses, the last ending after %.3f s",
		about, p.FirstLine, len(p.Pauses), p.Pauses[len(p.Pauses)-1].End.Sub(0).Seconds()))
	if len(p.Concurrent) > 0 {
		im.describe("", "the work between pauses is taken to have kept one thread busy; it may have had more")
	}
}
