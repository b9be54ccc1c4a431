package mcp3x08

import (
	"math"
	"strings"
	"testing"
	"time"

	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
)

func TestEveryChannelOfBothChips(t *testing.T) {
	// Each input rises by 10 V a second, from a level of its own, and passes the reference.
	volts := func(channel int, at recording.Time) float64 { return 0.3*float64(channel) + 10*float64(at-1e9)/1e9 }
	for _, bits := range []int{10, 12} {
		for channel := range 8 {
			clock := &device.VirtualClock{At: 1e9}
			chip := &Simulator{Clock: clock, Bits: bits, Reference: 3.3, Volts: volts}
			o := Opts{Bits: bits, Channel: channel, Reference: 3.3, Period: 2 * time.Millisecond}
			var got device.Capture
			d, err := New(chip, clock, o)
			if err == nil {
				err = device.Run(d, clock, 1.4e9, &got)
			}
			if err != nil || len(got.Samples) != 200 {
				t.Fatalf("%+v: %d samples, %v", o, len(got.Samples), err)
			}
			step := 3.3 / math.Exp2(float64(bits))
			for _, s := range got.Samples {
				want, read := volts(channel, s.End.Add(-s.Window/2)), d.Describe().Scale.At(float64(s.Raw))
				if math.Abs(read-min(want, 3.3)) > 1.1*step || want > 3.3 && !s.Clipped || want < 3.29 && s.Clipped {
					t.Fatalf("%+v: %+v is %v V, want %v", o, s, read, want)
				}
			}
		}
	}
}

func TestRequestsAreThoseOfTheDataSheets(t *testing.T) {
	ten, twelve := Opts{Bits: 10, Channel: 5}.request(), Opts{Bits: 12, Channel: 5}.request()
	if ten != [3]byte{0x01, 0xd0, 0} || twelve != [3]byte{0x07, 0x40, 0} {
		t.Errorf("% x, % x", ten, twelve)
	}
}

func TestNoChip(t *testing.T) {
	clock := &device.VirtualClock{At: 1e9}
	_, err := New(&Simulator{Clock: clock}, clock, Opts{Bits: 12, Period: time.Millisecond})
	if err == nil || !strings.Contains(err.Error(), "no MCP3208 answers") {
		t.Error(err)
	}
}
