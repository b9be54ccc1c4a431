package iio

import (
	"fmt"
	"strconv"
	"strings"

	"leadfoot/internal/linux/iiodev"
	"leadfoot/internal/linux/sysfs"
	"leadfoot/recording"
)

// settings finds and changes a device's attributes by channel.
type settings struct{ *iiodev.Device }

// attribute returns the name under which a channel's property is kept: its own,
// its type's or the device's. It is "" if there is none.
func (s *settings) attribute(channel, property string) string {
	kind := strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' {
			return -1
		}
		return r
	}, channel)
	for _, prefix := range []string{"in_" + channel + "_", "in_" + kind + "_", "in_", ""} {
		if name := prefix + property; s.Exists(name) {
			return name
		}
	}
	return ""
}

// number returns a channel's property, or zero.
func (s *settings) number(channel, property string) float64 {
	x, _ := strconv.ParseFloat(s.Text(s.attribute(channel, property)), 64)
	return x
}

// choose sets a channel's property to the choice on offer that ranks highest. A
// rank below zero rules a choice out.
func (s *settings) choose(channel, property string, rank func(float64) float64) error {
	best, bestRank := "", 0.0
	for choice := range strings.FieldsSeq(s.Text(s.attribute(channel, property+"_available"))) {
		if x, err := strconv.ParseFloat(choice, 64); err == nil && rank(x) > bestRank {
			best, bestRank = choice, rank(x)
		}
	}
	if name := s.attribute(channel, property); name != "" && best != "" {
		return s.Set(name, best)
	}
	return nil
}

// scale maps a channel's values to volts, amperes or watts.
func (s *settings) scale(channel string) (recording.Line, error) {
	milli := s.number(channel, "scale")
	if !(milli > 0) {
		return recording.Line{}, fmt.Errorf("the driver gives no scale for %s", channel)
	}
	return recording.Line{Gain: milli / 1000, Offset: s.number(channel, "offset") * milli / 1000}, nil
}

// enable puts a channel in the scan.
func (s *settings) enable(channel string) (*element, error) {
	prefix := "scan_elements/in_" + channel
	if !s.Exists(prefix + "_en") {
		return nil, fmt.Errorf("it cannot capture a channel %q; it has %s", channel, strings.Join(s.channels(), ", "))
	}
	e, err := parseElement(s.Text(prefix + "_type"))
	if err == nil {
		e.index, err = strconv.Atoi(s.Text(prefix + "_index"))
	}
	if err != nil {
		return nil, fmt.Errorf("channel %s: %w", channel, err)
	}
	return &e, s.Set(prefix+"_en", "1")
}

func (s *settings) channels() (names []string) {
	for _, entry := range s.List("scan_elements") {
		if name, ok := strings.CutSuffix(entry, "_en"); ok {
			names = append(names, strings.TrimPrefix(name, "in_"))
		}
	}
	return names
}

// timer makes a trigger that fires so many times a second, and attaches it.
func (s *settings) timer(rate float64) error {
	if err := s.MakeTimer(); err != nil {
		return err
	}
	name := s.TimerName()
	triggers := sysfs.Root(s.Root).Sub(iiodev.DevicesDir).Glob("trigger*")
	trigger, err := sysfs.FindDevice(triggers, "trigger", name)
	if err != nil {
		return fmt.Errorf("finding the timer %s: %w", name, err)
	}
	if err := iiodev.Write(trigger, "sampling_frequency", strconv.Itoa(int(rate))); err != nil {
		return err
	}
	return s.Set("trigger/current_trigger", name)
}
