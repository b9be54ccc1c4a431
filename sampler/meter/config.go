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
	"leadfoot/internal/text/secret"
	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
	"leadfoot/sampler/meter/internal/spec"
)

// A config is a checked spec: all that is known before a device is touched.
type config struct {
	// Info has only the kind and the place filled in.
	Info
	spec, rail string
	// volts is the rail's voltage, or zero if the meter measures it.
	volts float64
	lag   time.Duration
	// boot is how long the board takes to start, if opening the meter switches it on.
	boot time.Duration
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

// kinds reads each kind's own settings into a config.
var kinds = map[string]func(*spec.Spec, *config){
	"ads1115":      configureADS,
	"ads1015":      configureADS,
	"ina219":       configureINA,
	"ina226":       configureINA,
	"ina228":       configureINA,
	"ina260":       configureINA,
	"ina3221":      configureINA,
	"mcp3008":      configureMCP,
	"mcp3208":      configureMCP,
	"fnirsi":       configureFNIRSI,
	"ppk2":         configurePPK2,
	"scpi":         configureSCPI,
	"command":      configureCommand,
	"powersensor3": configurePowerSensor,
	"serial":       configureSerial,
	"iio":          configureIIO,
	"hwmon":        configureHwmon,
	"powercap":     configurePowercap,
	"pmic":         configurePMIC,
}

func parseConfig(text string) (*config, error) {
	s, err := spec.Parse(text)
	text = secret.Mask(text) // From here on it is only shown and stored.
	if err != nil {
		return nil, fmt.Errorf("meter %q: %s", text, secret.Mask(err.Error()))
	}
	fill, ok := kinds[s.Kind]
	if !ok {
		return nil, fmt.Errorf("meter %q: no kind of meter is called %q; choose from %s",
			text, s.Kind, strings.Join(slices.Sorted(maps.Keys(kinds)), ", "))
	}
	c := &config{
		Info: Info{Kind: s.Kind},
		spec: strings.TrimSpace(text),
		rail: s.Text("rail", ""),
		lag:  s.Duration("lag", 0, 0, time.Second),
	}
	if fill(s, c); c.identity != "" {
		c.calibration = s.Text("calibration", "")
	}
	if err := s.Err(); err != nil {
		return nil, fmt.Errorf("meter %q: %w", text, err)
	}
	return c, nil
}

// railVolts reads the setting volts, which a meter that measures the rail does
// not need. There is no default: on a 12 V board, 5 V is wrong by 2.4 times.
func (c *config) railVolts(s *spec.Spec, measured bool) {
	if !measured {
		s.Require("volts", "give the voltage of the board's supply, as in volts=5.1")
	}
	c.volts = s.Float("volts", "V", 0, 0.1, 100)
}

// describe completes a driver's description with what the user said.
func (c *config) describe(about recording.Meter) recording.Meter {
	about.Spec, about.Lag, about.Rail = c.spec, c.lag, cmp.Or(c.rail, about.Rail, defaultRail)
	about.SupplyScale, about.ReferenceScale = cmp.Or(c.supplyScale, about.SupplyScale), c.referenceScale
	if c.volts != 0 {
		about.SupplyScale, about.Volts = nil, c.volts
	}
	if c.ohms != 0 {
		about.Scale = recording.Line{Gain: about.Scale.Gain / c.ohms, Offset: about.Scale.Offset / c.ohms}
	}
	if c.sensor != nil {
		c.sensor.attach(&about)
	}
	return about
}

// connect opens the device and describes it, with its calibration.
func (c *config) connect(o Options) (device.Device, recording.Meter, error) {
	var about recording.Meter
	if c.FeedsBoard && !o.OtherMachine {
		return nil, about, errors.New("closing its port cuts the power of the board that it feeds, " +
			"so that board must not read it; plug it into another machine, and there use --on with --local-meter")
	}
	stored, err := c.loadCalibration()
	if o.Uncalibrated {
		stored = nil
	} else if err != nil {
		return nil, about, err
	}
	d, err := c.open(cmp.Or(o.Root, "/"))
	if err != nil {
		return nil, about, err
	}
	about = d.Describe()
	if scale := cmp.Or(c.supplyScale, about.SupplyScale); scale != nil && c.volts == 0 {
		// Errors in amperes are stated in watts, at the voltage of the first reading.
		var trial device.Capture
		deadline := mono.Now().Add(time.Second + 2*about.Period)
		for len(trial.Samples) == 0 && err == nil && mono.Now() < deadline {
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
	if about = c.describe(about); stored != nil {
		if err := c.checkCalibration(stored, about.Scale); err != nil {
			return nil, about, errors.Join(err, d.Close())
		}
		c.calibrate(&about, stored)
	}
	return d, about, nil
}
