package measure

import (
	"cmp"
	"fmt"

	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// eachHealth visits the readings that hold for some of the time from start to end. A reading holds until
// the next one, or until end.
func eachHealth(
	f *recording.File, start, end recording.Time, visit func(now recording.Health, until recording.Time),
) error {
	var now *recording.Health
	for next, err := range recording.Events[recording.Health](f.Between(start, end)) {
		if err != nil {
			return err
		}
		if next.At > end {
			break
		}
		if now != nil && next.At >= start {
			visit(*now, next.At)
		}
		now = &next
	}
	if now != nil {
		visit(*now, end)
	}
	return nil
}

func (r *measurement) addHealth() error {
	var h *result.Health
	var throttled recording.Time
	start, end := r.window.Start, r.window.End
	err := eachHealth(r.analyser.whole.File, start, end, func(now recording.Health, until recording.Time) {
		h = cmp.Or(h, &result.Health{})
		if c := now.TemperatureC; c != nil {
			if h.StartTemperatureC == nil {
				h.StartTemperatureC = c
			}
			if h.PeakTemperatureC == nil || *c > *h.PeakTemperatureC {
				h.PeakTemperatureC = c
			}
		}
		if now.Throttled {
			throttled += until - max(now.At, start)
		}
		h.Throttled, h.UnderVoltage = h.Throttled || now.Throttled, h.UnderVoltage || now.UnderVoltage
	})
	if err != nil || h == nil {
		return err
	}
	r.Health = h
	if h.Throttled {
		peak := ""
		if h.PeakTemperatureC != nil {
			peak = fmt.Sprintf(" and reached %.0f °C", *h.PeakTemperatureC)
		}
		r.warn(warning.Throttled,
			fmt.Sprintf("the board held its clock down for about %s%s, which changes time and energy; "+
				"cool it and repeat the run",
				figure.Seconds(throttled.Sub(0).Seconds()), peak))
	}
	if h.UnderVoltage {
		r.warn(warning.UnderVoltage, "the board's supply fell too low, which slows it and upsets the readings; "+
			"use a stronger supply or shorter leads")
	}
	return nil
}
