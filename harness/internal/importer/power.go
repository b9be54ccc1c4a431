package importer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"leadfoot/harness/internal/importer/powerfile"
	"leadfoot/internal/calibration/hall"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// options also returns the Hall sensor, if one is named.
func (t PowerTable) options() (powerfile.Options, *hall.Sensor, error) {
	o := powerfile.Options{
		Time:    powerfile.Column(t.Time),
		Power:   powerfile.Column(t.Power),
		Current: powerfile.Column(t.Current),
		Voltage: powerfile.Column(t.Voltage),
		Sensor:  powerfile.Column(t.Sensor),
		Energy:  powerfile.Column(t.Energy),
		Rate:    t.RateHz, Volts: t.Volts, Channels: t.Channels,
		EnergyKind: strings.ToLower(t.EnergyKind), Hold: strings.ToLower(t.Hold),
		DecimalMark: map[string]byte{"point": '.', ".": '.', "comma": ',', ",": ','}[t.Decimal],
	}
	if t.Decimal != "" && o.DecimalMark == 0 {
		return o, nil, errors.New("--decimal is point or comma")
	}
	if t.Lines != "" {
		from, to, isRange := strings.Cut(t.Lines, "-")
		first, errFirst := strconv.ParseUint(cmp.Or(from, "1"), 10, 31)
		last, errLast := strconv.ParseUint(cmp.Or(to, "0"), 10, 31)
		if !isRange || errFirst != nil || errLast != nil || to != "" && last <= first {
			return o, nil, errors.New("--lines is a range of the file's lines, such as 200-900, or 200- for the rest")
		}
		o.FromLine, o.ToLine = int(first), int(last)
	}
	var sensor *hall.Sensor
	switch {
	case strings.Contains(t.SensorCurve, "="):
		line, err := parseSensorLine(t.SensorCurve)
		if err != nil {
			return o, nil, err
		}
		o.Curve = &line
	case t.SensorCurve != "":
		s, err := hall.Lookup(t.SensorCurve)
		if err != nil {
			return o, nil, fmt.Errorf("--sensor: %w, or give a line as gain=AMPS_PER_UNIT,offset=AMPS", err)
		}
		sensor, o.Curve, o.CurveTakesVolts = &s, new(s.Curve(hall.NominalSupply)), true
	}
	return o, sensor, o.Validate()
}

func parseSensorLine(spec string) (line recording.Line, err error) {
	for part := range strings.SplitSeq(spec, ",") {
		key, text, _ := strings.Cut(part, "=")
		field := map[string]*float64{"gain": &line.Gain, "offset": &line.Offset}[strings.TrimSpace(key)]
		value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if field == nil || err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
			return line, fmt.Errorf("--sensor: %q is not gain=NUMBER or offset=NUMBER", part)
		}
		*field = value
	}
	if line.Gain == 0 {
		return line, errors.New("--sensor needs a gain, in amperes for each unit of the column")
	}
	return line, nil
}

func (im *importer) readPower(r io.Reader) error {
	opts, sensor, err := im.Table.options()
	if err != nil {
		return err
	}
	if im.power, err = powerfile.Read(r, im.Power, opts, im.samples.pacedWriter); err != nil {
		return err
	}
	im.Warnings = append(im.Warnings, im.power.Warnings...)
	m := &im.power.Meter
	m.Name, m.Spec, m.Rail = "imported power file", "file:"+filepath.Base(im.Power), cmp.Or(im.Rail, "rail not stated")
	if sensor != nil {
		m.Name = sensor.Part() + ", imported"
		m.GainError, m.OffsetErrorW = hall.GainError, hall.OffsetErrorVolts/sensor.VoltsPerAmp*im.power.Volts
		im.warn(warning.MeterUncalibrated, fmt.Sprintf("the %s's curve comes from its data sheet and assumes a 5 V "+
			"supply, so every reading may be off by %.1f W; "+
			"pass a measured line as --sensor gain=AMPS_PER_VOLT,offset=AMPS", sensor.Part(), m.OffsetErrorW))
	}
	im.describePower()
	return im.samples.finish()
}
