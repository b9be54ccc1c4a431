package analysis

import (
	"fmt"

	"leadfoot/analysis/internal/result/figure"
	"leadfoot/recording"
)

// Health is the state of the board through a run.
type Health struct {
	StartTemperatureC *float64 `json:"start_temperature_c"`
	PeakTemperatureC  *float64 `json:"peak_temperature_c"`
	// Throttled and UnderVoltage say whether that was ever so in the run.
	Throttled    bool `json:"throttled"`
	UnderVoltage bool `json:"under_voltage"`
}

func (r *Report) addHealth() error {
	all, err := recording.All[recording.Health](r.run.File)
	if err != nil || len(all) == 0 {
		return err
	}
	h := &Health{}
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
		r.warn("throttled", fmt.Sprintf("the board held its clock down for about %s%s, which changes time and energy; cool it and repeat the run",
			figure.Seconds(throttled.Sub(0).Seconds()), peak))
	}
	if h.UnderVoltage {
		r.warn("under_voltage", "the board's supply fell too low, which slows it and upsets the readings; use a stronger supply or shorter leads")
	}
	return nil
}
