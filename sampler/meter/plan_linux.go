package meter

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"leadfoot/internal/linux/mono"
	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
	"leadfoot/sampler/meter/internal/spec"
)

// A plan is a checked spec: all that is known before a device is touched.
type plan struct {
	// Info has only the kind and the place filled in.
	Info
	spec, rail string
	// volts is the rail's voltage, or zero if the meter measures it.
	volts float64
	lag   time.Duration
	// A driver that reads volts has a sensor or a shunt of so many ohms before it.
	sensor *hallSensor
	ohms   float64
	// These say what a converter's second channel is wired to.
	supplyScale, referenceScale *recording.Line
	// scale is the driver's own, if it is known in advance. rawPerReading is zero
	// for 1.
	scale         recording.Line
	rawPerReading float64
	// calibration is the file that the user named, if any.
	calibration string
	// identity holds every setting that changes what a raw reading means. It
	// names the calibration, and is empty for a meter that takes none.
	identity string
	// port is the part of identity that may change when a meter is plugged in again.
	port string
	open func(root string) (device.Device, error)
}

// kinds reads each kind's own settings into a plan.
var kinds = map[string]func(*spec.Spec, *plan){
	"ads1115":      planADS,
	"ads1015":      planADS,
	"ina219":       planINA,
	"ina226":       planINA,
	"ina228":       planINA,
	"ina260":       planINA,
	"powersensor3": planPowerSensor,
	"serial":       planSerial,
	"iio":          planIIO,
	"hwmon":        planHwmon,
	"powercap":     planPowercap,
	"pmic":         planPMIC,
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
		Info: Info{Kind: s.Kind},
		spec: strings.TrimSpace(text),
		rail: s.Text("rail", ""),
		lag:  s.Duration("lag", 0, 0, time.Second),
	}
	if fill(s, p); p.identity != "" {
		p.calibration = s.Text("calibration", "")
	}
	if err := s.Err(); err != nil {
		return nil, fmt.Errorf("meter %q: %w", text, err)
	}
	return p, nil
}

// railVolts reads the setting volts, which a meter that measures the rail does
// not need. There is no default: on a 12 V board, 5 V is wrong by 2.4 times.
func (p *plan) railVolts(s *spec.Spec, measured bool) {
	if !measured {
		s.Require("volts", "give the voltage of the board's supply, as in volts=5.1")
	}
	p.volts = s.Float("volts", "V", 0, 0.1, 100)
}

// describe completes a driver's description with what the user said.
func (p *plan) describe(about recording.Meter) recording.Meter {
	about.Spec, about.Lag, about.Rail = p.spec, p.lag, cmp.Or(p.rail, about.Rail, defaultRail)
	about.SupplyScale, about.ReferenceScale = cmp.Or(p.supplyScale, about.SupplyScale), p.referenceScale
	if p.volts != 0 {
		about.SupplyScale, about.Volts = nil, p.volts
	}
	if p.ohms != 0 {
		about.Scale = recording.Line{Gain: about.Scale.Gain / p.ohms, Offset: about.Scale.Offset / p.ohms}
	}
	if p.sensor != nil {
		p.sensor.attach(&about)
	}
	return about
}

// connect opens the device and describes it, with its calibration.
func (p *plan) connect(o Options) (device.Device, recording.Meter, error) {
	var about recording.Meter
	stored, err := p.loadCalibration()
	if o.Uncalibrated {
		stored = nil
	} else if err != nil {
		return nil, about, err
	}
	d, err := p.open(cmp.Or(o.Root, "/"))
	if err != nil {
		return nil, about, err
	}
	about = d.Describe()
	if scale := cmp.Or(p.supplyScale, about.SupplyScale); scale != nil && p.volts == 0 {
		// Errors in amperes are stated in watts, at the voltage of the first reading.
		var trial device.Capture
		for deadline := mono.Now().Add(time.Second + 2*about.Period); len(trial.Samples) == 0 && err == nil && mono.Now() < deadline; {
			mono.SleepUntil(d.Due())
			err = d.Poll(&trial)
		}
		if err != nil {
			return nil, about, errors.Join(err, d.Close())
		}
		if len(trial.Samples) > 0 {
			about.Volts = max(scale.At(float64(trial.Samples[0].Aux)), 0)
		}
	}
	if about = p.describe(about); stored != nil {
		if err := p.checkCalibration(stored, about.Scale); err != nil {
			return nil, about, errors.Join(err, d.Close())
		}
		p.calibrate(&about, stored)
	}
	return d, about, nil
}
