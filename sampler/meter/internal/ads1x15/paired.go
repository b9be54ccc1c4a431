package ads1x15

import (
	"math"
	"time"

	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
)

// paired converts two inputs in turn. A free-running chip would give the old
// input's result for a while after each change, so it starts each conversion
// itself, which also places the window.
type paired struct {
	*chip
	inputs [2]Input
	// turn indexes the input that is being converted, or is -1.
	turn int
	// began brackets the start of that conversion.
	began    reading
	due      recording.Time
	first    recording.Sample
	hasFirst bool
}

func newPaired(c *chip, first, second Input) (*paired, error) {
	c.config |= configSingle
	if err := c.configure(); err != nil {
		return nil, err
	}
	return &paired{chip: c, inputs: [2]Input{first, second}, turn: -1, due: c.settled()}, nil
}

func (p *paired) Describe() recording.Meter {
	// Each conversion takes a write and a read, together three bare reads long.
	period := 2 * (longest(p.model) + 3*p.quickest)
	// The oscillator's error moves the window's middle.
	return p.describe(period, time.Duration(math.Hypot(0.03*float64(p.model.period()), 0.2*float64(p.quickest))))
}

func (p *paired) Due() recording.Time { return p.due }

func (p *paired) Poll(out device.Output) error {
	err := p.collect(out)
	p.tellIfSlowed(out)
	if err == nil {
		err = p.begin((p.turn + 1) % len(p.inputs))
	}
	if err != nil {
		p.turn, p.due = -1, p.settled()
	}
	return err
}

func (p *paired) begin(turn int) error {
	p.config = p.config&^(7<<inputShift) | uint16(p.inputs[turn])<<inputShift
	before := p.clock.Now()
	err := p.Write(regConfig, p.config|configStart)
	after := p.clock.Now()
	p.turn, p.atResult = turn, false
	p.began, p.due = reading{from: min(before.Add(p.quickest), after), until: after}, after.Add(longest(p.model))
	return err
}

func (p *paired) collect(out device.Output) error {
	if p.turn < 0 {
		return nil
	}
	r, err := p.read()
	if err == nil {
		_, err = p.audit(r)
	}
	switch {
	case err != nil:
		return err
	case p.turn == 0:
		period := p.model.period()
		p.first = p.sample(r.code, recording.Time(p.began.middle()).Add(wakeUp+period), period)
		p.hasFirst = !p.vague(p.began)
	case p.hasFirst:
		p.first.Aux, p.first.Clipped = int64(r.code), p.first.Clipped || p.clipped(r.code)
		out.Sample(p.first)
	}
	return nil
}
