package importer

import (
	"fmt"
	"strings"
	"time"

	"leadfoot/harness/internal/importer/gclog"
	"leadfoot/internal/text/plaintext"
	"leadfoot/recording"
)

// Imported tells what [Import] understood.
type Imported struct {
	// Alignment is nil unless there were both a program and a power file.
	Alignment *recording.Alignment
	// Warnings are in the recording too.
	Warnings []recording.Warning

	lines []string
}

// String lays out what was understood, and the warnings, for a terminal.
func (r *Imported) String() string {
	var b strings.Builder
	for _, line := range r.lines {
		b.WriteString(plaintext.Terminal(line) + "\n")
	}
	for _, w := range r.Warnings {
		b.WriteString("warning: " + plaintext.Terminal(w.Message) + "\n")
	}
	return b.String()
}

func (r *Imported) describe(topic string, lines ...string) {
	for _, line := range lines {
		r.lines = append(r.lines, fmt.Sprintf("%-10s %s", topic, line))
		topic = ""
	}
}

func (im *importer) describeLog(log *gclog.Log, chosen int) {
	cycles, forced := 0, 0
	for _, p := range log.Processes {
		for _, l := range p.Lines {
			if cycles++; l.Forced {
				forced++
			}
		}
	}
	line := fmt.Sprintf("cycles: %d (%d forced)", cycles, forced)
	if log.Mended > 0 {
		line += fmt.Sprintf(", %d of them put together from pieces", log.Mended)
	}
	im.describe("Log", im.GCTrace, line)
	im.describe("", strings.Split(listProcesses(log.Processes, chosen), "\n")...)
}

func (im *importer) describeEnd(lastCycle, lastLine time.Duration) {
	if im.Duration == 0 && lastLine > lastCycle+2*time.Millisecond {
		im.describe("", fmt.Sprintf("the run is taken to end with its last stamped line, at %.3f s; "+
			"--duration overrides that", lastLine.Seconds()))
	} else if im.Duration == 0 {
		im.describe("", "the run is taken to end with its last cycle; pass --duration if it ran longer")
	}
}

// listProcesses marks the chosen one, and of a long list leaves out the middle.
func listProcesses(all []*gclog.Process, chosen int) string {
	const shown = 15
	var lines []string
	for i, p := range all {
		if i >= shown && i < len(all)-shown && i+1 != chosen {
			if i == shown {
				lines = append(lines, "…")
			}
			continue
		}
		first, last := p.Lines[0], p.Lines[len(p.Lines)-1]
		line := fmt.Sprintf("process %d: gc %d to %d, @%.3fs to @%.3fs, %d P, from line %d",
			i+1, first.Number, last.Number, first.At.Seconds(), last.At.Seconds(), last.Procs, p.FirstLine)
		if p.Source != "" {
			line += fmt.Sprintf(", %.80q", p.Source)
		}
		if i+1 == chosen && len(all) > 1 {
			line += " (imported)"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

func (im *importer) describePower() {
	p := im.power
	im.describe("Power", im.Power)
	im.describe("", p.Columns...)
	im.describe("", fmt.Sprintf("%d rows at %.5g Hz over %.6g s; mean %.5g W, %.6g J",
		p.Rows, 1/p.Meter.Period.Seconds(), p.Length.Seconds(), p.MeanW, p.EnergyJ))
	if p.HasClock && p.Began.Dated && p.Began.Zoned {
		im.describe("", "from "+p.Began.Time(time.UTC).Format("2006-01-02 15:04:05.000 UTC"))
	}
	if p.Lead > 0 {
		im.describe("", fmt.Sprintf("the first sample is %v after the first row, from which --offset counts", p.Lead))
	}
}

func (im *importer) describeAlignment() {
	a := im.Alignment
	by := map[string]string{
		"offset": "--offset", "clock": "wall clocks", "cycles": "the collections", "pattern": "the load pattern",
	}[a.Method]
	line := fmt.Sprintf("by %s: the program started %.4f s after the first sample", by, a.Offset.Seconds())
	if a.Offset < 0 {
		line = fmt.Sprintf("by %s: the program started %.4f s before the first sample", by, -a.Offset.Seconds())
	}
	if a.Error > 0 {
		line += fmt.Sprintf(", standard error %v", a.Error.Round(time.Microsecond))
	}
	im.describe("Alignment", line)
	if a.Drift != 0 {
		im.describe("", fmt.Sprintf("the meter's clock drifts by %+.1f ppm, standard error %.1f",
			a.Drift*1e6, a.DriftError*1e6))
	}
}
