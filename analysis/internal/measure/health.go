package measure

import (
	"fmt"

	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

func (r *measurement) addHealth() error {
	all, err := recording.All[recording.Health](r.run.File)
	if err != nil || len(all) == 0 {
		return err
	}
	h := &result.Health{}
	var throttled recording.Time
	for i, now := range all {
		// A reading holds until the next one.
		until := r.run.End
		if i+1 < len(all) {
			until = min(until, all[i+1].At)
		}
		if now.At > r.run.End || until < r.run.Start {
			continue
		}
		if c := now.TemperatureC; c != nil {
			if h.StartTemperatureC == nil {
				h.StartTemperatureC = c
			}
			if h.PeakTemperatureC == nil || *c > *h.PeakTemperatureC {
				h.PeakTemperatureC = c
			}
		}
		if now.Throttled {
			throttled += until - max(now.At, r.run.Start)
		}
		h.Throttled, h.UnderVoltage = h.Throttled || now.Throttled, h.UnderVoltage || now.UnderVoltage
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
