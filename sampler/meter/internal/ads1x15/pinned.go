package ads1x15

import (
	"errors"
	"slices"
	"time"

	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
)

// A Pin is an input that stamps its falling edges.
type Pin interface {
	// Edge returns the time of the latest edge that it has not yet returned,
	// waiting for one if need be. After the timeout it returns zero.
	Edge(timeout time.Duration) (recording.Time, error)
}

// pinned reads a free-running converter each time that its ready pin pulses.
type pinned struct {
	*chip
	pin    Pin
	period time.Duration
	due    recording.Time
	end    recording.Time
	broken bool
}

const (
	pulseTimeout = 30 * time.Millisecond
	// pulseError covers the pulse's width and the interrupt's latency.
	pulseError = 15 * time.Microsecond
)

var errNoPulse = errors.New("the ready pin does not pulse; check the wire from ALERT/RDY, or leave ready out")

func newPinned(c *chip, pin Pin) (*pinned, error) {
	c.config &^= configNoAlert
	if err := c.configure(); err != nil {
		return nil, err
	}
	p := &pinned{chip: c, pin: pin}
	var steps []time.Duration
	var last recording.Time
	for range 33 {
		edge, err := p.edge()
		if err != nil {
			return nil, err
		}
		steps, last = append(steps, edge.Sub(last)), edge
	}
	// Pulses that were missed lengthen some steps.
	slices.Sort(steps)
	p.period = steps[len(steps)/4]
	if nominal := c.model.period(); (p.period - nominal).Abs() > nominal/6 {
		return nil, errors.New("the ready pin does not pulse at the " + c.model.Name + "'s rate; check which pin " +
			"ALERT/RDY is wired to, and the chip's name")
	}
	if c.head() > p.period/2 {
		return nil, errors.New("the bus is too slow to fetch a result before the next replaces it; " +
			"leave ready out, or raise the I2C clock")
	}
	return p, nil
}

func (p *pinned) Describe() recording.Meter { return p.describe(p.period, pulseError) }
func (p *pinned) Due() recording.Time       { return p.due }

func (p *pinned) edge() (recording.Time, error) {
	edge, err := p.pin.Edge(pulseTimeout)
	if err == nil && edge == 0 {
		if err = p.verify(); err == nil {
			err = errNoPulse
		}
	}
	return edge, err
}

func (p *pinned) Poll(out device.Output) error {
	err := p.step(out)
	p.tellIfSlowed(out)
	p.broken = err != nil
	return err
}

func (p *pinned) step(out device.Output) error {
	if p.broken {
		err := p.configure()
		p.due = p.settled()
		return err
	}
	edge, err := p.edge()
	if err != nil {
		return err
	}
	r, err := p.read()
	if err == nil {
		_, err = p.audit(r)
	}
	// A late read may hold the next result, and an early edge is interference.
	since := edge.Sub(p.end)
	if err != nil || r.until.Sub(edge) > p.period*9/10 || since < p.period*3/4 {
		return err
	}
	window := p.period
	if since < p.period*5/4 {
		window = since
	}
	p.end = edge
	out.Sample(p.sample(r.code, edge, window))
	return nil
}
