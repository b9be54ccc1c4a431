package local

import (
	"context"
	"time"

	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/internal/linux/mono"
)

// temperature is nil for a simulated board, and for a board without a sensor.
func (r *runner) temperature() *float64 {
	if r.baseline.Model != "" {
		return nil
	}
	sensors := r.baseline.Machine.Sensors(r.shared.Root)
	defer sensors.Close() //nolint:errcheck // They are only read.
	return sensors.Read().TemperatureC
}

// cool waits for the board to cool. It returns how long it waited, and whether the board was still warm then.
func (r *runner) cool(ctx context.Context, q trial.Request) (waited time.Duration, warm bool) {
	// A sensor's readings vary by a degree or two.
	const marginC = 3
	limitC := q.CoolC
	if limitC == 0 && r.firstC != nil {
		limitC = *r.firstC + marginC
	}
	if limitC == 0 || q.CoolWait == 0 {
		return 0, false
	}
	for began := time.Now(); ; waited = time.Since(began) {
		now := r.temperature()
		warm = now != nil && *now > limitC
		if !warm || waited >= q.CoolWait || !mono.Sleep(ctx, min(q.CoolWait, 250*time.Millisecond)) {
			return waited, warm
		}
	}
}
