package clocks

import (
	"testing"
	"time"

	"leadfoot/boards"
	"leadfoot/internal/linux/mono"
	"leadfoot/recording"
)

func TestAppliedIsTheKernelsOwnReport(t *testing.T) {
	capped, lifted := Range{600000, 900000}, Range{600000, 1800000}
	for name, c := range map[string]struct {
		reports     []report
		synchronous bool
		// slow says that the clock was below the cap already.
		slow bool
		want recording.Time
	}{
		"after the write":         {reports: []report{{at: 150, limits: capped}, {at: 160, kHz: 900000}}, want: 160},
		"with no need to change":  {reports: []report{{at: 150, limits: capped}}, slow: true, want: 150},
		"but not by the driver":   {reports: []report{{at: 150, limits: capped}}},
		"before it returned":      {reports: []report{{at: 105, limits: capped}}, slow: true, want: 105},
		"of an earlier cap":       {reports: []report{{at: 90, limits: capped}}, slow: true},
		"of a later cap":          {reports: []report{{at: 210, limits: capped}}, slow: true},
		"of the lift before":      {reports: []report{{at: 120, limits: lifted}}, slow: true},
		"set by the write":        {reports: []report{{at: 105, kHz: 900000}}, synchronous: true, want: 110},
		"dropped by the driver":   {synchronous: true},
		"a clock is not a report": {reports: []report{{at: 120, kHz: 900000}}},
	} {
		d := domain{reports: c.reports, kHzBefore: 1800000}
		if c.slow {
			d.kHzBefore = 600000
		}
		change := Change{Limit: recording.Limit{MaxKHz: 900000, Written: 110}, Began: 100, Effective: capped,
			Synchronous: c.synchronous}
		if got := d.settle(change, 200, 0).Applied; got != c.want {
			t.Errorf("%s: applied at %d, want %d", name, got, c.want)
		}
	}
}

func TestALateKernelIsNotHeldAgainstTheHardware(t *testing.T) {
	change := Change{Limit: recording.Limit{MaxKHz: 900000, Written: 110}, Began: 100, Effective: Range{600000, 900000}}
	for at, want := range map[recording.Time]tally{130: {}, 152: {}, 160: {checked: 1, outside: 1}} {
		d := domain{kHzBefore: 1800000, reports: []report{{at: 150, kHz: 900000}},
			probes: []report{{at: at, kHz: 1800000}}}
		if d.settle(change, 200, 5); d.byDriver != want {
			t.Errorf("a reading at %d counts as %+v, want %+v", at, d.byDriver, want)
		}
	}
}

func TestTheDriverIsNotAskedForEver(t *testing.T) {
	// No reading of this driver is usable, and the limit is too new to be recorded.
	d := &domain{waiting: []Change{{Limit: recording.Limit{MaxKHz: 900000, Written: mono.Now().Add(time.Hour)}}}}
	d.hardware = boards.OpenClock(t.TempDir(), d.Domain)
	r := Recorder{domains: []*domain{d}, changes: func() []Change { return nil }}
	for range 2 * mostProbes {
		r.flush(false)
	}
	if d.asked != mostProbes {
		t.Errorf("asked %d times, want %d", d.asked, mostProbes)
	}
}
