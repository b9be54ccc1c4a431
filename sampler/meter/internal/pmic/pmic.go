// Package pmic reads the rails of a Raspberry Pi 5's power-management chip
// through the firmware. A sweep takes about 23 ms and holds the lock that a change
// of CPU frequency needs, so it is read seldom and is fit only for totals.
package pmic

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
)

// Firmware answers the text commands of vcgencmd.
type Firmware interface {
	Ask(command string) (string, error)
	io.Closer
}

// limits goes into every report, since this meter is used without being asked for.
const limits = "the Pi 5's PMIC reads less than the board draws, and only a few times a second: " +
	"compare runs of 10 s or more with each other, and not with another meter's; " +
	"each reading can delay a policy by 23 ms, and docs/pi.md shows how to connect a better meter"

type meter struct {
	firmware Firmware
	clock    device.Clock
	about    recording.Meter
	rails    []string
	due      recording.Time
}

// New reads the sum of all rails, or the one that is named. It takes over the
// firmware, and closes it even if it fails.
func New(firmware Firmware, clock device.Clock, rail string, period time.Duration) (device.Device, error) {
	m := &meter{firmware: firmware, clock: clock, about: recording.Meter{
		Name: "Pi 5 PMIC", Rail: "PMIC rails, without USB, HATs and conversion losses",
		Scale: recording.Line{Gain: 1e-6}, ReadsPower: true, Period: period, TotalsOnly: true,
	}}
	watts, err := m.sweep()
	m.rails = slices.Sorted(maps.Keys(watts))
	if rail = strings.ToUpper(rail); err == nil && rail != "" {
		if _, ok := watts[rail]; !ok {
			err = fmt.Errorf("it has no rail %q; choose from %s", rail, strings.Join(m.rails, ", "))
		}
		m.rails, m.about.Rail = []string{rail}, rail
	}
	if err != nil {
		return nil, errors.Join(err, firmware.Close())
	}
	return m, nil
}

func (m *meter) sweep() (map[string]float64, error) {
	reply, err := m.firmware.Ask("pmic_read_adc")
	if err != nil {
		return nil, fmt.Errorf("reading the PMIC, which only a Raspberry Pi 5 has: %w", err)
	}
	return parse(reply)
}

// parse returns the watts of each rail that has both a current and a voltage,
// from lines such as "VDD_CORE_A current(7)=1.25000000A".
func parse(reply string) (map[string]float64, error) {
	readings := map[string]float64{}
	for line := range strings.Lines(reply) {
		name, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		_, value, _ := strings.Cut(rest, "=")
		// The unit shows that the line was not cut short.
		if unit := name[max(len(name)-1, 0):]; (unit == "A" || unit == "V") && strings.HasSuffix(value, unit) {
			if x, err := strconv.ParseFloat(strings.TrimSuffix(value, unit), 64); err == nil && math.Abs(x) < 100 {
				readings[name] = x
			}
		}
	}
	watts := map[string]float64{}
	for name, amps := range readings {
		if rail, ok := strings.CutSuffix(name, "_A"); ok {
			volts, ok := readings[rail+"_V"]
			if !ok {
				return nil, fmt.Errorf("the firmware gave no voltage for %q", rail)
			}
			watts[rail] = amps * volts
		}
	}
	if len(watts) == 0 {
		return nil, fmt.Errorf("the firmware lists no rails, and only a Raspberry Pi 5 has them; it says %.60q", reply)
	}
	return watts, nil
}

func (m *meter) Describe() recording.Meter { return m.about }
func (m *meter) Due() recording.Time       { return m.due }
func (m *meter) Close() error              { return m.firmware.Close() }

func (m *meter) Poll(out device.Output) error {
	before := m.clock.Now()
	m.due = before.Add(m.about.Period)
	watts, err := m.sweep()
	if err != nil {
		return err
	}
	var sum float64
	for _, rail := range m.rails {
		w, ok := watts[rail]
		if !ok {
			return fmt.Errorf("the firmware left out %q", rail)
		}
		sum += w
	}
	now := m.clock.Now()
	out.Warn(warning.MeterLimits, limits)
	out.Sample(recording.Sample{End: now, Window: now.Sub(before), Raw: int64(math.Round(sum * 1e6))})
	return nil
}
