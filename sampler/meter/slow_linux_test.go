//go:build slow

package meter

import (
	"sync"
	"testing"
	"time"
)

// The two run side by side, to share their minute.
func TestSlowStreams(t *testing.T) {
	var both sync.WaitGroup
	for name, check := range map[string]func(*testing.T, time.Duration){"serial": checkAlignment,
		"powersensor3": checkPowerSensor} {
		both.Go(func() { t.Run(name, func(t *testing.T) { check(t, time.Minute) }) })
	}
	both.Wait()
}
