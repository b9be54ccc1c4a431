package importer

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"time"

	"leadfoot/harness/internal/importer/align"
	"leadfoot/harness/internal/importer/powerfile"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// place decides where the program lies in the power file.
func (im *importer) place() error {
	p := &im.program
	if p.logged == nil && p.recorded == nil {
		*p = importedProgram{
			start: powerfile.Origin, length: im.power.Length, began: im.power.Began, hasClock: im.power.HasClock,
		}
		return nil
	}
	pulses, err := p.pulses()
	if err != nil {
		return err
	}
	var a recording.Alignment
	switch {
	case im.Offset != nil:
		// The user counts from the first row, whether or not it holds a reading.
		a = recording.Alignment{Method: "offset", Offset: *im.Offset - im.power.Lead}
	case len(pulses) > 0 && im.Align != "clock":
		a, err = im.alignByPattern(pulses)
	case im.Align == "auto":
		a, err = im.alignByCycles()
	default:
		a, err = im.alignByClock()
	}
	if err != nil {
		return err
	}
	if err := im.checkOverlap(a); err != nil {
		return err
	}
	if p.logged != nil {
		p.start = powerfile.Origin.Add(a.Offset)
		im.trimToPower(a.Offset)
	}
	m := &im.power.Meter
	m.TimingError = time.Duration(math.Hypot(float64(m.TimingError), float64(a.Error)))
	im.Alignment = &a
	im.describeAlignment()
	return nil
}

// trimToPower leaves out of the run what a log has before its first cycle or after its last, where the power file
// has no readings. Otherwise the run's energy would not be known.
func (im *importer) trimToPower(offset time.Duration) {
	p, log := &im.program, im.program.logged
	if log.from > 0 {
		log.from = max(log.from, min(log.firstCycle, -offset))
	}
	if end := max(log.lastCycle, im.power.Length-offset); im.Duration == 0 && end < p.length {
		p.length = end
		im.describe("", fmt.Sprintf("the power file ends before the log, so the run ends at %.3f s", end.Seconds()))
	}
}

func (im *importer) alignByClock() (recording.Alignment, error) {
	p := im.program
	if !p.hasClock || !im.power.HasClock {
		lacking := "the power file"
		if !p.hasClock {
			lacking = "the log"
		}
		return recording.Alignment{}, fmt.Errorf("%s has no wall-clock times, "+
			"so the files cannot be aligned by clock: pass --align auto, "+
			"or --offset with how long after the first sample the program started", lacking)
	}
	began, powerBegan := p.began, im.power.Began
	if began.Zone != powerBegan.Zone {
		var err, powerErr error
		began, err = began.Settled(time.Local)
		powerBegan, powerErr = powerBegan.Settled(time.Local)
		if err = cmp.Or(err, powerErr); err != nil {
			return recording.Alignment{}, fmt.Errorf("%w; or pass --align auto or --offset", err)
		}
	}
	var seenFrom time.Duration
	if log := p.logged; log != nil {
		if seenFrom = log.from; log.clockStep > 0 && (im.power.LongestGap-log.clockStep).Abs() < log.clockStep/5 {
			return recording.Alignment{}, fmt.Errorf("the clock of both files was set by %v, which makes a false gap "+
				"in the power file; pass --rate %.4g to space its rows evenly",
				log.clockStep.Round(time.Millisecond), 1/im.power.Meter.Period.Seconds())
		}
	}
	// A time without a date is matched within half a day, and the program may have started long before its log.
	began.Clock += seenFrom
	message := "the files were aligned by their wall clocks. Figures for single cycles are right only if the two " +
		"clocks differ by much less than a cycle's length. --align auto does not need the clocks"
	if began.Zoned != powerBegan.Zoned {
		message += "; the times without a zone were taken to be in this computer's zone (set TZ to change it)"
	}
	im.warn(warning.AlignedByClock, message)
	return recording.Alignment{
		Method: "clock", Offset: began.Sub(powerBegan, time.Local) - seenFrom, Error: p.beganError,
	}, nil
}

func (im *importer) alignByPattern(pulses []recording.Pulse) (recording.Alignment, error) {
	spans := make([]align.Span, len(pulses))
	for i, p := range pulses {
		spans[i] = align.Span{Start: p.Start.Sub(im.program.start), End: p.End.Sub(im.program.start)}
	}
	a, err := im.find("pattern", spans)
	if err != nil {
		return a, fmt.Errorf("finding the load pattern in the power file: %w\n"+
			"Check that the file is of this run, covers both patterns and has at least 50 samples a second; "+
			"or pass --offset", err)
	}
	return a, nil
}

func (im *importer) alignByCycles() (recording.Alignment, error) {
	cycles, err := im.program.cycles()
	if err != nil {
		return recording.Alignment{}, err
	}
	spans := make([]align.Span, len(cycles))
	for i, c := range cycles {
		spans[i] = align.Span{Start: c.Start().Sub(im.program.start), End: c.End.Sub(im.program.start)}
	}
	a, err := im.find("cycles", spans)
	if err != nil {
		return a, fmt.Errorf("finding the collections in the power file: %w\n"+
			"The files may be of different runs, or the cycles too regular or too faint. "+
			"Pass --offset, or record with "+
			"\"leadfoot run --meter none --sync-pattern\" and add the power file with \"leadfoot import --recording\"",
			err)
	}
	return a, nil
}

func (im *importer) find(method string, spans []align.Span) (recording.Alignment, error) {
	meter := &im.power.Meter
	trace := align.NewTrace(im.power.Length, meter.Period)
	for batch, err := range recording.Events[recording.Samples](im.samples.File) {
		if err = errors.Join(err, im.ctx.Err()); err != nil {
			return recording.Alignment{}, err
		}
		for _, s := range batch {
			trace.Add(s.End.Sub(powerfile.Origin), s.Window, meter.Watts(s))
		}
	}
	m, err := align.Find(spans, trace)
	switch {
	case err != nil:
		return recording.Alignment{}, err
	case m.Falls && method == "pattern":
		return recording.Alignment{}, fmt.Errorf("%w: power falls where the load rose", align.ErrWeak)
	case m.Falls:
		im.warn(warning.PowerFallsInGC, "with this alignment, power is lower during the cycles than between them. "+
			"That is likely only if the program keeps every core busy or the clock was capped")
	}
	return recording.Alignment{
		Method: method, Offset: m.Offset, Drift: m.Drift, Error: m.Error, DriftError: m.DriftError,
	}, nil
}

// checkOverlap refuses a placement that leaves the program without power readings.
func (im *importer) checkOverlap(a recording.Alignment) error {
	p := im.program
	from, to := a.Offset, a.Offset+p.length
	if p.logged != nil {
		from += p.logged.from
	}
	if from < im.power.Length && to > 0 && a.Offset.Abs() < longestImport {
		return nil
	}
	advice := "--offset is how long after the file's first sample the program started"
	if a.Method == "clock" {
		advice = "if the clocks are in different zones or were not set, pass --align auto or --offset"
	}
	return fmt.Errorf("the power file covers 0 to %.3f s, "+
		"and the program's events fall from %.3f to %.3f s on that scale, so they do not overlap; %s",
		im.power.Length.Seconds(), from.Seconds(), to.Seconds(), advice)
}

// writeSamples moves the samples onto the program's clock.
func (im *importer) writeSamples(w *recording.Writer) error {
	a := im.Alignment
	if a != nil {
		w.Write(*a)
	}
	if a == nil || a.Drift == 0 && im.program.start == powerfile.Origin.Add(a.Offset) {
		return w.Append(im.samples.File)
	}
	move := func(t recording.Time) recording.Time {
		since := t.Sub(powerfile.Origin) - a.Offset
		return im.program.start.Add(since - time.Duration(float64(since)*a.Drift/(1+a.Drift)))
	}
	out := newPacedWriter(w)
	for batch, err := range recording.Events[recording.Samples](im.samples.File) {
		if err = errors.Join(err, im.ctx.Err()); err != nil {
			return err
		}
		for i, s := range batch {
			end := move(s.End)
			batch[i].End, batch[i].Window = end, end.Sub(move(s.End.Add(-s.Window)))
		}
		// A meter may have run since before the board booted, when its clock was zero.
		for len(batch) > 0 && batch[0].End.Add(-batch[0].Window) <= 0 {
			batch = batch[1:]
		}
		out.Write(batch)
	}
	for gap, err := range recording.Events[recording.Gap](im.samples.File) {
		if err != nil {
			return err
		}
		gap.Start, gap.End = move(gap.Start), move(gap.End)
		out.Write(gap)
	}
	return nil
}
