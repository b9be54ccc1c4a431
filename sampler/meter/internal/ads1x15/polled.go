package ads1x15

import (
	"math"
	"time"

	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
)

// polled reads a free-running converter without its ready pin.
//
// The chip has no "new data" bit and its oscillator is up to 10% off, so polling
// at the nominal rate repeats some conversions and skips others. But a noisy
// input, as a Hall sensor's is, makes nearly every result differ from the last.
// So polled finds the timing: it reads once in the middle of each conversion's
// turn in the register, and now and then probes at the expected edge to see
// which of two results is there.
//
// With a still input or a slow bus there is no timing to find. It then reads
// blind, less often than the slowest chip converts, and places each window
// where it is on average.
type polled struct {
	*chip
	about recording.Meter
	due   recording.Time
	// wakeDelay is how long after due a poll usually comes, as learnt when there
	// was time to sleep. Probes that all fell late would teach nothing.
	wakeDelay time.Duration
	slept     bool

	// promised is set when the description states the timing of a found timing.
	promised bool
	// onTimingAt is when the timing was last trusted, and seekAt when to look for it.
	onTimingAt, seekAt recording.Time
	following          bool
	timing             timing
	// probes counts those that have told something since the timing was picked up,
	// and sinceProbe the conversions since the last was sent.
	probes, sinceProbe int
	probeNext          bool
	probe              reading
	// last is the read before this one, probes aside. lastPlaced is set if it is
	// known to hold the conversion that ended at timing.edge.
	last       reading
	lastPlaced bool

	// taken is the read behind the last sample, and end that sample's End.
	taken  reading
	end    recording.Time
	broken bool
}

const (
	// A timing is trusted after this many probes, each of which could have refuted it.
	probesToTrust = 24
	// A trusted timing is probed at every fourth conversion.
	probeEvery = 4
	// searchTime is how long one search for the timing lasts.
	searchTime = 150 * time.Millisecond
)

// probeOffsets is where probes fall, in periods from the expected edge. Those
// at the edge refine the timing, and the others test it.
var probeOffsets = [...]float64{0, 0, -0.15, 0, 0, 0.15}

func newPolled(c *chip) (*polled, error) {
	now := c.clock.Now()
	p := &polled{chip: c, due: now, seekAt: now, promised: true, onTimingAt: now}
	var trial device.Capture
	for p.busIsQuick() && !p.trusted() && c.clock.Now().Sub(now) < searchTime {
		c.clock.SleepUntil(p.due)
		if err := p.Poll(&trial); err != nil {
			return nil, err
		}
	}
	if p.promised = p.trusted(); p.promised {
		// Where in a read the chip latches is known only roughly.
		timingError := math.Hypot(0.012*p.timing.period, 0.1*float64(c.quickest))
		p.about = c.describe(time.Duration(p.timing.period), time.Duration(timingError))
	} else {
		p.following = false
		timingError := math.Hypot(float64(c.model.period())/math.Sqrt(12), 0.2*float64(c.quickest))
		p.about = c.describe(max(p.blindStep(), c.quickest), time.Duration(timingError))
	}
	return p, nil
}

func (p *polled) Describe() recording.Meter { return p.about }
func (p *polled) Due() recording.Time       { return p.due }

// busIsQuick reports whether a probe fits between two ordinary reads.
func (p *polled) busIsQuick() bool { return p.quickest < p.model.period()*45/100 }

func (p *polled) trusted() bool { return p.following && p.probes >= probesToTrust }

// blindStep is a time in which even the slowest chip ends a conversion.
func (p *polled) blindStep() time.Duration {
	return time.Duration(1.01 * slowest * float64(p.model.period()))
}

func (p *polled) Poll(out device.Output) error {
	if p.slept {
		const step = 20 * time.Microsecond // One stall must not move it far.
		change := max(-step, min((p.clock.Now().Sub(p.due)-p.wakeDelay)/4, step))
		p.wakeDelay = max(0, min(p.wakeDelay+change, p.model.period()/3))
	}
	err := p.step(out)
	p.tellIfSlowed(out)
	p.slept = p.due > p.clock.Now()
	if p.broken = err != nil; p.broken {
		p.following, p.probeNext, p.last = false, false, reading{}
	}
	return err
}

func (p *polled) step(out device.Output) error {
	if p.broken {
		err := p.configure()
		p.due = p.settled()
		p.onTimingAt, p.seekAt = p.due, p.due
		return err
	}
	r, err := p.read()
	if err != nil {
		return err
	}
	if p.probeNext {
		p.probe, p.probeNext = r, false
		p.aim(1.45)
		return nil
	}
	busy, err := p.audit(r)
	if err != nil {
		return err
	}
	if p.following {
		p.follow(r, out)
	} else {
		p.seek(r)
	}
	if !p.trusted() {
		p.takeBlind(r, out)
	}
	p.last, p.probe = r, reading{}
	p.scheduleRead(r, busy)
	return nil
}

// seek picks up the timing when the result changes between two close reads.
func (p *polled) seek(r reading) {
	nominal := float64(p.model.period())
	if p.seeking(r) && p.last.until != 0 && r.code != p.last.code && float64(r.until-p.last.from) < 0.55*nominal {
		p.timing = newTiming(float64(p.last.from), float64(r.until), nominal)
		p.following, p.lastPlaced, p.probes = true, true, 0
	}
}

func (p *polled) seeking(r reading) bool {
	if r.until.Sub(p.seekAt) > searchTime {
		p.seekAt = r.until.Add(2 * time.Second)
	}
	return p.promised && r.until >= p.seekAt
}

// follow places a read on the timing, learns from the probe before it, and passes
// it on if it is certainly a conversion that has not been seen.
func (p *polled) follow(r reading, out device.Output) {
	b := &p.timing
	steps := math.Floor((r.middle() - b.edge) / b.period)
	if steps < 1 {
		return
	}
	b.advance(steps)
	p.sinceProbe++
	margin := min(3*b.uncertainty(), 0.25) * b.period
	placed := float64(r.from) > b.edge+margin && float64(r.until) < b.edge+b.period-margin
	adjacent := steps == 1 && placed && p.lastPlaced
	p.lastPlaced = placed

	if adjacent && p.probe.until != 0 && r.code != p.last.code {
		side := 1.0
		if p.probe.code == r.code {
			side = -1
		}
		// A third value means that two conversions ended between the reads.
		p.following = (p.probe.code == r.code || p.probe.code == p.last.code) && b.observe(p.probe, side)
		p.probes++
	}
	if doubt := b.uncertainty(); doubt > 0.25 || p.trusted() && doubt > 0.08 {
		p.following = false
	}
	if !p.trusted() {
		return
	}
	p.onTimingAt, p.seekAt = r.until, r.until
	end, window := recording.Time(b.edge), time.Duration(b.period)
	if !placed || end <= p.taken.until {
		return
	}
	if since := end.Sub(p.end); since < window*5/4 {
		window = since // Neighbours touch, whatever the last probe taught.
	}
	p.take(r, end, window, out)
}

// takeBlind passes on a read that is too long after the last to repeat it.
func (p *polled) takeBlind(r reading, out device.Output) {
	if p.promised && r.until.Sub(p.onTimingAt) < searchTime {
		out.Lose("finding the converter's rhythm")
		return
	}
	period := p.model.period()
	if r.from.Sub(p.taken.until) < p.blindStep() || p.vague(r) {
		return
	}
	// While the input is still, it does not matter where the windows are.
	if p.promised && r.code != p.taken.code && !p.clipped(r.code) {
		out.Warn(warning.MeterTiming, "for a while the driver could not tell when the converter's results were new, "+
			"so the times of some samples may be off by half a sample period; "+
			"wire its ALERT/RDY pin and set ready, "+
			"or run the I2C bus at 400 kHz with a fixed core clock (core_freq and core_freq_min on a Pi)")
	}
	end := recording.Time(r.middle()).Add(-period / 2)
	p.take(r, end, min(period, end.Sub(p.end)), out)
}

func (p *polled) take(r reading, end recording.Time, window time.Duration, out device.Output) {
	p.taken, p.end = r, end
	out.Sample(p.sample(r.code, end, window))
}

// scheduleRead chooses the next read. busy is set if the bus has no time for a probe.
func (p *polled) scheduleRead(r reading, busy bool) {
	switch {
	case p.following && !busy && (!p.trusted() || p.sinceProbe >= probeEvery):
		p.probeNext, p.sinceProbe = true, 0
		p.aim(1 + probeOffsets[p.probes%len(probeOffsets)])
	case p.following:
		p.aim(1.45)
	case p.seeking(r):
		p.due = r.from.Add(p.model.period()/4 - p.head() - p.wakeDelay)
	default:
		p.due = r.until.Add(p.blindStep() - p.head())
	}
}

// aim has the next read latch the given number of periods after the last edge.
func (p *polled) aim(periods float64) {
	p.due = recording.Time(p.timing.edge + periods*p.timing.period).Add(-p.head() - p.wakeDelay)
}
