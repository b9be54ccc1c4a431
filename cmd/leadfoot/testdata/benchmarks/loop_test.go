//go:build go1.24

package work

import (
	"testing"
	"time"
)

func init() {
	loop = func(b *testing.B) {
		time.Sleep(30 * time.Millisecond)
		for b.Loop() {
			Sink = Steady(Sink)
		}
		time.Sleep(30 * time.Millisecond)
	}
}
