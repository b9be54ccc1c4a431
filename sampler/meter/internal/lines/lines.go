// Package lines reads any device that prints one reading on each line of text.
package lines

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"leadfoot/internal/linux/wakeup"
	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
	"leadfoot/sampler/meter/internal/timeline"
)

const (
	// batch is the time between reads. It is no multiple of a round period, so
	// that some reads fall just after a line's arrival.
	batch = 19_870 * time.Microsecond
	// Lines with stamps can wait for longBatch, as long as that leaves no more
	// than mostWaiting of them in the terminal's buffer of 4 kB.
	longBatch   = 50_370 * time.Microsecond
	mostWaiting = 110
	maxLine     = 1024
	// bootTime allows for an Arduino, which restarts when its port is opened.
	bootTime = 5 * time.Second
	// startTime allows for a program to start, and to print five lines at its slowest.
	startTime = 25 * time.Second
	// totalsPeriod is the time between a program's readings from which they are fit only for totals.
	totalsPeriod = 90 * time.Millisecond
)

// ErrNoReadings is the error for a program whose lines are too few, or not readings.
var ErrNoReadings = errors.New("it gives no steady readings; check columns, watts or amps, " +
	"and that the program prints each line at once, at least every 5 s")

type reader struct {
	link   device.Link
	clock  device.Clock
	parser parser
	about  recording.Meter
	due    recording.Time
	// program is set if the lines come from one, and not over a wire.
	program bool
	// meet is set when the next poll waits for a line, in place of a batch.
	meet bool
	// pace is the time between lines without stamps, once it is known.
	pace time.Duration

	// buffer holds an unfinished line, and then what is read. Unless whole is
	// set, that line lacks its start.
	buffer [4096 + maxLine]byte
	held   int
	whole  bool
	// refused is the last line that was not a reading, for error messages.
	refused []byte
	// volts is the last supply reading, whether or not it was believed.
	volts int64

	// take gets each reading, and arrived is called after each read.
	take    func(record, device.Output)
	arrived func(recording.Time, device.Output)
	stamped stamped
}

// New opens the device and listens until it knows its rate and its clock.
func New(dial func() (device.Port, error), clock device.Clock, f Format) (device.Device, error) {
	r := &reader{link: device.Link{Dial: dial}, clock: clock, parser: parser{Format: f}}
	return r.open("serial meter")
}

// NewOfProgram is [New] for the output of the named program.
func NewOfProgram(start func() (device.Port, error), clock device.Clock, f Format, name string) (device.Device, error) {
	r := &reader{link: device.Link{Dial: start}, clock: clock, parser: parser{Format: f}, program: true}
	return r.open(name + " meter")
}

func (r *reader) open(name string) (device.Device, error) {
	f := r.parser.Format
	r.about = recording.Meter{Name: name, Scale: recording.Line{Gain: f.Unit / RawPerUnit},
		ReadsPower: f.Value == Watts}
	if f.SupplyUnit != 0 && f.Value != Watts {
		r.about.SupplyScale = &recording.Line{Gain: f.SupplyUnit / RawPerUnit}
	}
	if err := r.listen(); err != nil {
		return nil, r.link.Drop(err)
	}
	if r.about.TotalsOnly = r.program && r.about.Period >= totalsPeriod; f.stampUnit == 0 {
		return r, nil
	}
	return clocked{r}, nil
}

type clocked struct{ *reader }

func (c clocked) Clock() recording.MeterClock { return c.stamped.timeline.Clock() }

// A hearing holds the first lines, from which the device's pace is found.
type hearing struct {
	stamps       []time.Duration
	first, last  recording.Time
	startedAgain bool
	// silence is the longest time between two lines.
	silence time.Duration
}

// add takes a line. The USB chip of an Arduino still delivers lines from before the
// reset that opening the port causes. They are known by the silence after them, while
// it boots: a line may have no stamp, and a stamp also goes back when it wraps.
func (h *hearing) add(stamp time.Duration, now recording.Time) {
	longSilence := now.Sub(h.last) > max(3*h.last.Sub(h.first), timeline.WarmUp/8)
	if len(h.stamps) > 0 && longSilence && !h.startedAgain {
		*h = hearing{startedAgain: true}
	}
	if len(h.stamps) == 0 {
		h.first = now
	} else {
		h.silence = max(h.silence, now.Sub(h.last))
	}
	h.stamps, h.last = append(h.stamps, stamp), now
}

func (h *hearing) enough() bool {
	return len(h.stamps) >= 4 && h.last.Sub(h.first) >= timeline.WarmUp/4
}

// listen finds the period, and then matches the clocks.
func (r *reader) listen() error {
	var h hearing
	r.arrived = func(recording.Time, device.Output) {}
	r.take = func(rec record, _ device.Output) { h.add(rec.stamp, r.clock.Now()) }
	err := r.pollUntil(func() bool { return h.enough() || h.startedAgain })
	if err == nil && h.startedAgain {
		err = r.pollUntil(h.enough)
	}
	if err != nil {
		return err
	}
	stamps := h.stamps
	if !h.enough() {
		if r.program {
			return ErrNoReadings
		}
		if r.refused != nil {
			return fmt.Errorf("its lines are not %s; one reads %q. Check baud, and set columns to what it prints",
				r.parser.Format, r.refused)
		}
		return fmt.Errorf("it printed %d readings in %v; check baud, and that the device prints by itself, "+
			"at least once a second", len(stamps), bootTime)
	}
	pace := h.last.Sub(h.first) / time.Duration(len(stamps)-1)
	if r.parser.stampUnit == 0 {
		if r.program && h.silence > h.last.Sub(h.first)/2 {
			pace = h.silence // The program's lines come in bursts, when its buffer is full.
		}
		// A USB bridge may hold lines back for 16 ms.
		r.pace, r.about.Period, r.about.TimingError = pace, max(pace, batch), batch/3
		u := &unstamped{longest: 3 * r.about.Period}
		r.take, r.arrived = u.take, u.arrived
		return nil
	}

	period, tick := periodAndTick(stamps, time.Duration(r.parser.stampUnit))
	// The units are a thousand apart, so a loose test tells them apart.
	if period < pace/30 || period > pace*30 {
		return fmt.Errorf("its time column moves by %v from line to line, but lines come every %v; "+
			"name the column's unit in columns: s, ms, us or ns",
			period, pace.Round(time.Microsecond))
	}
	period = max(period, tick)
	r.stamped = stamped{period: period, tick: tick, unit: r.parser.stampUnit}
	r.take, r.arrived, r.about.Period = r.stamped.take, r.stamped.arrived, period
	if err := r.pollUntil(r.stamped.timeline.Ready); err != nil {
		return err
	}
	if !r.stamped.timeline.Ready() {
		return fmt.Errorf("its clock does not run steadily; the time column must rise by about %v on each line", period)
	}
	// Every line has been met so far, which flatters the batches to come.
	r.about.TimingError = max(r.stamped.timeline.Clock().Error, 100*time.Microsecond, min(tick, time.Millisecond)/2)
	return nil
}

func (r *reader) pollUntil(done func() bool) error {
	limit := bootTime
	if r.program {
		limit = startTime
	}
	_, err := device.RunUntil(r, r.clock, limit, done)
	return err
}

func (r *reader) Describe() recording.Meter { return r.about }
func (r *reader) Due() recording.Time       { return r.due }
func (r *reader) Close() error              { return r.link.Close() }

func (r *reader) Poll(out device.Output) error {
	fresh, err := r.link.Connect(r.clock.Now())
	if err != nil {
		return err
	}
	if fresh {
		r.held, r.whole = 0, r.program
		r.stamped.restart()
	}
	if r.meet {
		r.link.Port.Wait(batch)
	}
	r.planNextPoll()
	for range 32 { // A device that never pauses must not keep us here.
		n, err := r.link.Port.Read(r.buffer[r.held:])
		if err != nil {
			return r.link.Drop(err)
		}
		now := r.clock.Now()
		r.split(r.buffer[:r.held+n], out)
		if r.arrived(now, out); n < 2048 {
			break
		}
	}
	return nil
}

// planNextPoll chooses between meeting the next line as it arrives, which is what
// matches the clocks, and sleeping while a batch gathers. Waking up is most of
// what reading costs, so a matched clock gets one meeting after each batch.
func (r *reader) planNextPoll() {
	period, stamped := r.about.Period, r.parser.stampUnit != 0
	if stamped {
		// Slow lines wake us less often than batches and meetings would.
		r.meet = !r.meet || !r.stamped.timeline.Ready() || period > longBatch/4
	} else {
		r.meet = r.pace == 0 || r.pace > batch/8
	}
	r.due = r.clock.Now()
	switch {
	case r.meet:
	case stamped && period*mostWaiting >= longBatch:
		r.due = r.due.Add(min(wakeup.Batched(longBatch), period*mostWaiting))
	default:
		r.due = r.due.Add(batch)
	}
}

// split takes the finished lines of text, and holds the rest.
func (r *reader) split(text []byte, out device.Output) {
	for {
		end := lineEnd(text)
		if end < 0 {
			break
		}
		if line := bytes.TrimSpace(text[:end]); r.whole && len(line) > 0 && line[0] != '#' {
			r.line(line, out)
		}
		text, r.whole = text[end+1:], true
	}
	if len(text) > maxLine {
		r.refuse(text, out)
		text, r.whole = nil, false
	}
	r.held = copy(r.buffer[:], text)
}

// lineEnd returns the place of the first CR or LF, or -1.
func lineEnd(text []byte) int {
	for i, c := range text {
		if c == '\n' || c == '\r' {
			return i
		}
	}
	return -1
}

func (r *reader) line(line []byte, out device.Output) {
	rec, ok := r.parser.parse(line)
	if ok {
		// A supply does not move by a quarter between two lines, but a digit can.
		before := r.volts
		r.volts = rec.aux
		ok = before == 0 || max(rec.aux-before, before-rec.aux) <= max(before, -before)/4
	}
	if ok {
		r.take(rec, out)
	} else {
		r.refuse(line, out)
	}
}

func (r *reader) refuse(line []byte, out device.Output) {
	r.stamped.damaged = true
	r.refused = append(r.refused[:0], line[:min(len(line), 60)]...)
	if r.program {
		out.Warn(warning.MeterNoise, "some lines from the meter's program do not fit columns, and are marked as gaps; "+
			"have it print its other messages to standard error, or start them with #")
	}
	warnOfNoise(out)
}

func warnOfNoise(out device.Output) {
	out.Lose("damaged lines from the meter")
	out.Warn(warning.MeterNoise, "some lines from the serial meter were damaged or missing, and are marked as gaps; "+
		"use a shorter cable or a lower baud rate, "+
		"and end each line with a checksum, since noise can also turn one digit into another")
}

// unstamped makes one sample of the lines that arrive together.
type unstamped struct {
	// longest is the most time that such a sample can speak for.
	longest time.Duration
	lines   device.Mean
	last    recording.Time
}

func (u *unstamped) take(rec record, _ device.Output) {
	u.lines.Add(rec.raw, rec.aux)
}

func (u *unstamped) arrived(now recording.Time, out device.Output) {
	window := now.Sub(u.last)
	if u.lines.Count == 0 || window < batch/2 {
		return
	}
	if window <= u.longest {
		out.Mean(now, window, u.lines)
	}
	*u = unstamped{longest: u.longest, last: now}
}
