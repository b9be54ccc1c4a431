package meter

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
	"leadfoot/sampler/meter/internal/spec"
)

// A Location says where a spec's meter is attached.
type Location struct {
	// Kind is the spec's first word, such as "ads1115".
	Kind string
	// Device is the file that is opened, such as /dev/i2c-1. It is empty for a
	// meter that is found by name when it is opened.
	Device string
	// Bus and Addr place a chip on an I2C bus. Addr is zero for other meters.
	Bus  int
	Addr uint16
}

// A plan is a checked spec: all that is known before a device is touched.
type plan struct {
	Location
	spec, rail string
	// volts is the rail's voltage, or zero if the meter measures it.
	volts  float64
	lag    time.Duration
	sensor *hallSensor
	// identity holds every setting that changes what a raw reading means. It
	// names the calibration, and is empty for a meter that takes none.
	identity string
	open     func(root string) (device.Device, error)
}

// kinds reads each kind's own settings into a plan.
var kinds = map[string]func(*spec.Spec, *plan){
	"ads1115": planADS,
	"ads1015": planADS,
}

func newPlan(text string) (*plan, error) {
	s, err := spec.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("meter %q: %w", text, err)
	}
	fill, ok := kinds[s.Kind]
	if !ok {
		return nil, fmt.Errorf("meter %q: no kind of meter is called %q; choose from %s",
			text, s.Kind, strings.Join(slices.Sorted(maps.Keys(kinds)), ", "))
	}
	p := &plan{
		Location: Location{Kind: s.Kind},
		spec:     strings.TrimSpace(text),
		rail:     s.Text("rail", ""),
		lag:      s.Duration("lag", 0, 0, time.Second),
	}
	fill(s, p)
	if err := s.Err(); err != nil {
		return nil, fmt.Errorf("meter %q: %w", text, err)
	}
	return p, nil
}

// needVolts reads the rail's voltage, for a meter that measures only current.
// There is no default: on a 12 V board, 5 V would be wrong by 2.4 times.
func (p *plan) needVolts(s *spec.Spec) {
	s.Require("volts", "give the voltage of the board's supply, as in volts=5.1")
	p.volts = s.Float("volts", "V", 0, 0.1, 100)
}

// describe completes a driver's description with what the user said.
func (p *plan) describe(about recording.Meter) recording.Meter {
	about.Spec, about.Volts = p.spec, p.volts
	about.Lag += p.lag
	if p.rail != "" {
		about.Rail = p.rail
	} else if about.Rail == "" {
		about.Rail = defaultRail
	}
	if p.sensor != nil {
		p.sensor.attach(&about, p.volts)
	}
	return about
}

// CheckSpec reports what is wrong with a spec, without touching a device.
func CheckSpec(spec string) error {
	_, err := newPlan(spec)
	return err
}

// Locate returns where a spec's meter is attached, without touching it.
func Locate(spec string) (Location, error) {
	p, err := newPlan(spec)
	if err != nil {
		return Location{}, err
	}
	return p.Location, nil
}
