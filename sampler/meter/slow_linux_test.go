//go:build slow

package meter

import (
	"sync"
	"testing"
	"time"
)

// The two run side by side. Half a minute is three times the span over which a
// device's clock is matched to ours.
func TestSlowStreams(t *testing.T) {
	var both sync.WaitGroup
	for name, check := range map[string]func(*testing.T, time.Duration){"serial": checkAlignment,
		"powersensor3": checkPowerSensor} {
		both.Go(func() { t.Run(name, func(t *testing.T) { check(t, 30*time.Second) }) })
	}
	both.Wait()
}
