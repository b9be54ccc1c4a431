package importer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"leadfoot/harness/internal/importer/gclog"
	"leadfoot/harness/internal/importer/powerfile"
	"leadfoot/harness/internal/importer/stamp"
	"leadfoot/internal/caller"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// An importedProgram is the program's side of an import: a process in a log, or
// a recording. With neither, it is the whole span of the power file.
type importedProgram struct {
	logged   *loggedProcess
	recorded *recording.File
	header   recording.Header

	start  recording.Time
	length time.Duration
	// began is the wall-clock time of start, if hasClock.
	began      stamp.Stamp
	beganError time.Duration
	hasClock   bool
}

// A loggedProcess is the process that was chosen from a log, whatever its runtime.
type loggedProcess struct {
	about recording.Program
	// events returns its cycles, of which there is at least one, and its other events, had it started then.
	events func(start recording.Time) ([]recording.Cycle, []recording.Event)
	// from and to are how long after that start the log begins and ends. to may be zero.
	from, to time.Duration
	// Its cycles lie between firstCycle and lastCycle, on the same scale.
	firstCycle, lastCycle time.Duration
	// clockStep is how far the log's clock was set in between.
	clockStep time.Duration
}

func (im *importer) readLog(r io.Reader) error {
	log, err := gclog.Read(r)
	if err != nil {
		return err
	}
	all := log.Processes
	if im.Process > len(all) {
		return fmt.Errorf("--process %d is not among the log's processes:\n%s", im.Process, listProcesses(all, 0))
	}
	chosen := im.Process
	if chosen == 0 {
		most := slices.MaxFunc(all, func(a, b *gclog.Process) int { return len(a.Lines) - len(b.Lines) })
		chosen = slices.Index(all, most) + 1
	}
	p := all[chosen-1]
	im.Warnings = append(im.Warnings, log.Warnings...)
	if len(all) > 1 && im.Process == 0 {
		im.warnOfSeveral(len(all), chosen)
	}
	im.describeLog(log, chosen)

	logged := &loggedProcess{
		about: recording.Program{Events: "gctrace"}, from: p.From, to: p.To, clockStep: p.ClockStep,
	}
	logged.events = func(start recording.Time) (cycles []recording.Cycle, others []recording.Event) {
		cycles, missed := p.Cycles(start)
		for _, m := range missed {
			others = append(others, m)
		}
		return cycles, others
	}
	if first := p.Lines[0]; first.Number > 1 {
		im.warnOfLateStart(first.Number, first.At)
	}
	if p.ClockStep != 0 {
		im.warn(warning.ClockStepped, fmt.Sprintf("the log's clock was set by %v while the program ran, as a Pi's is "+
			"after boot; its times after that were used", p.ClockStep.Round(time.Millisecond)))
	}
	if p.Jump != 0 {
		im.warn(warning.ClockStepped, fmt.Sprintf("the log's clock jumps by %v where there is no cycle, though Go "+
			"collects every few minutes. The clock was probably set, so the lines beyond the jump do not count as run "+
			"time. Pass --duration if the program did run on, as with GOGC=off", p.Jump.Round(time.Second)))
	}
	err = im.takeLogged(logged)
	im.program.began, im.program.beganError, im.program.hasClock = p.Started, p.StartedError(), p.Stamps > 0
	return err
}

func (im *importer) warnOfSeveral(processes, chosen int) {
	im.warn(warning.SeveralProcesses, fmt.Sprintf("the log holds %d processes, and only number %d, "+
		"with the most cycles, was imported; pick another with --process", processes, chosen))
}

func (im *importer) warnOfLateStart(cycle int64, after time.Duration) {
	im.warn(warning.LogStartsLate, fmt.Sprintf("the log begins with cycle %d, %v after the program started. "+
		"The report is of the time that the log covers", cycle, after))
}

// takeLogged makes a process the import's program, and finds its length.
func (im *importer) takeLogged(p *loggedProcess) error {
	cycles, _ := p.events(powerfile.Origin)
	length := cycles[len(cycles)-1].End.Sub(powerfile.Origin)
	if max(length, p.to) > longestImport {
		return errors.New("the log spans more than ten years")
	}
	if im.Duration != 0 && im.Duration < length {
		return fmt.Errorf("--duration is %v, but the last cycle ends after %v",
			im.Duration, length.Round(time.Millisecond))
	}
	im.describeEnd(length, p.to)
	p.firstCycle, p.lastCycle = cycles[0].Start().Sub(powerfile.Origin), length
	im.program = importedProgram{logged: p, start: powerfile.Origin, length: cmp.Or(im.Duration, max(length, p.to))}
	return nil
}

func (im *importer) openRecording() error {
	var f *recording.File
	err := caller.Do(func() (err error) { f, err = recording.Open(im.Recording); return err })
	if err != nil {
		return err
	}
	p := &im.program
	p.recorded, p.header = f, f.Header
	if f.Header.Source != recording.NoSource {
		return fmt.Errorf("%s already has %s power; "+
			"a power file can be added to a recording of \"leadfoot run --meter none\"", im.Recording, f.Header.Source)
	}
	program, started, err := recording.Last[recording.Program](f)
	exit, ended, exitErr := recording.Last[recording.Exit](f)
	if err = errors.Join(err, exitErr); err != nil {
		return fmt.Errorf("%s: %w", im.Recording, err)
	}
	if !started {
		return fmt.Errorf("%s holds no program", im.Recording)
	}
	if !ended {
		last, _, _ := recording.Last[recording.Cycle](f) // Without it the run has no length, which place reports.
		exit.At = max(last.End, program.Start)
	}
	p.start, p.length = program.Start, exit.At.Sub(program.Start)
	if p.hasClock = !f.Header.Created.IsZero() && f.Header.CreatedAt != 0; p.hasClock {
		p.began = stamp.Unix(time.Duration(f.Header.Created.UnixNano())+p.start.Sub(f.Header.CreatedAt), 0)
	}
	im.Warnings = append(im.Warnings, f.Damage...)
	im.describe("Recording", fmt.Sprintf("%s, a run of %v", im.Recording, p.length.Round(time.Millisecond)))
	return nil
}

func (p *importedProgram) cycles() ([]recording.Cycle, error) {
	if p.recorded != nil {
		return recording.All[recording.Cycle](p.recorded)
	}
	cycles, _ := p.logged.events(p.start)
	return cycles, nil
}

func (p *importedProgram) pulses() ([]recording.Pulse, error) {
	if p.recorded == nil {
		return nil, nil
	}
	return recording.All[recording.Pulse](p.recorded)
}

func (p *importedProgram) write(w *recording.Writer) error {
	if p.recorded != nil {
		return w.Append(p.recorded)
	}
	about := recording.Program{Events: "none"}
	if p.logged != nil {
		if about = p.logged.about; p.logged.from > 0 {
			about.SeenFrom = p.start.Add(p.logged.from)
		}
		cycles, others := p.logged.events(p.start)
		out := newPacedWriter(w)
		for _, c := range cycles {
			out.Write(c)
		}
		for _, e := range others {
			out.Write(e)
		}
	}
	about.Start = p.start
	w.Write(about)
	w.Write(recording.Exit{At: p.start.Add(p.length)})
	return nil
}

// date gives the header a wall-clock time if the log, or a power file that
// stands alone, has dates.
func (im *importer) date(h *recording.Header) {
	if p := im.program; p.recorded == nil && p.hasClock && p.began.Dated {
		h.Created, h.CreatedAt = p.began.Time(time.Local), p.start
	}
}
