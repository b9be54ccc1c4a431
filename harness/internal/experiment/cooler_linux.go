package experiment

import (
	"context"
	"time"

	"leadfoot/boards"
	"leadfoot/internal/linux/mono"
)

// A cooler waits for a real board to cool.
type cooler struct {
	sensors *boards.Sensors // nil for a simulated board
	limitC  float64
	longest time.Duration
}

func (x *experiment) newCooler() *cooler {
	// A sensor's readings wander by a degree or two.
	const marginC = 3
	c := &cooler{limitC: x.CoolC, longest: x.CoolWait}
	if x.baseline.Model != "" || x.CoolWait == 0 {
		return c
	}
	c.sensors = x.baseline.Machine.Sensors(x.Run.Root)
	if now := c.sensors.Read().TemperatureC; c.limitC == 0 && now != nil {
		c.limitC = *now + marginC
	}
	return c
}

// wait returns how long it waited, and whether the board was still warm then.
func (c *cooler) wait(ctx context.Context) (waited time.Duration, warm bool) {
	if c.sensors == nil || c.limitC == 0 {
		return 0, false
	}
	for began := time.Now(); ; waited = time.Since(began) {
		now := c.sensors.Read().TemperatureC
		if warm = now != nil && *now > c.limitC; !warm || waited >= c.longest || !mono.Sleep(ctx, min(c.longest, 250*time.Millisecond)) {
			return waited, warm
		}
	}
}

func (c *cooler) close() {
	if c.sensors != nil {
		_ = c.sensors.Close() // They were only read.
	}
}
