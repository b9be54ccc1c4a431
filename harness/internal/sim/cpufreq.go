package sim

import (
	"cmp"
	"time"

	"leadfoot/governor"
	"leadfoot/recording"
)

// The kernel governors that can run beneath a policy.
const (
	performance = "performance"
	powersave   = "powersave"
	ondemand    = "ondemand"
)

var kernelGovernors = []string{performance, powersave, ondemand}

// tunedFor returns ondemand as Raspberry Pi OS sets it on a Pi, and as Hussein et al.
// had it on any other board.
func tunedFor(board string, d recording.Domain) governor.Ondemand {
	o := governor.Ondemand{Period: 50 * time.Millisecond, Hold: 50 * time.Millisecond, Threshold: 0.9}
	if board == "pi4" {
		o = governor.Ondemand{Period: 100 * time.Millisecond, Hold: 5 * time.Second, Threshold: 0.5}
	}
	o.MinKHz, o.MaxKHz = d.StepsKHz[0], d.StepsKHz[len(d.StepsKHz)-1]
	return o
}

// cpufreq is the board's kernel: it applies a policy's limits after a delay,
// and picks each domain's frequency within them.
type cpufreq struct {
	chip    *chip
	out     recording.Sink
	delay   time.Duration
	domains []domain
	// kHz is each domain's clock.
	kHz     []int
	pending []request
}

type domain struct {
	recording.Domain
	// asked is the policy's latest wish, and applied what is in force.
	asked, applied limits
	// sampled is when ondemand last looked, and due when it next does.
	sampled, due recording.Time
	tuning       governor.Ondemand
	// holding is set from when a high load raises the clock until a low one is seen.
	holding bool
}

// limits are zero for the board's own setting.
type limits struct{ minKHz, maxKHz, floorKHz, ceilingKHz int }

type request struct {
	index  int
	limits limits
	recording.Limit
}

// begin starts each clock where an idle board has it.
func (f *cpufreq) begin(out recording.Sink, v recording.Time) {
	f.out, f.kHz = out, make([]int, len(f.domains))
	for i := range f.domains {
		f.domains[i].sampled = v
		f.choose(i, v)
	}
}

// ask passes on whatever a decision changes.
func (f *cpufreq) ask(decision governor.Decision, v recording.Time) {
	for i := range f.domains {
		d := &f.domains[i]
		want := limits{decision.MinKHz[i], decision.MaxKHz[i], decision.FloorKHz[i], decision.CeilingKHz[i]}
		if want == d.asked {
			continue
		}
		limit := recording.Limit{
			Cycle: decision.Cycle, Domain: d.ID, MinKHz: want.minKHz, MaxKHz: want.maxKHz,
			Asked: v, Written: v, Applied: v.Add(f.delay),
		}
		if want.floorKHz != want.minKHz {
			limit.FloorKHz = want.floorKHz
		}
		if want.ceilingKHz != want.maxKHz {
			limit.CeilingKHz = cmp.Or(want.ceilingKHz, d.tuning.MaxKHz)
		}
		d.asked, f.pending = want, append(f.pending, request{i, want, limit})
	}
}

// update does what is due at v, and returns when something next is.
func (f *cpufreq) update(v recording.Time) (next recording.Time) {
	for ; len(f.pending) > 0 && f.pending[0].Applied <= v; f.pending = f.pending[1:] {
		r := f.pending[0]
		f.out.Write(r.Limit)
		// New limits make the kernel's governor look at once.
		d := &f.domains[r.index]
		if r.limits.floorKHz != d.applied.floorKHz || r.limits.ceilingKHz != d.applied.ceilingKHz {
			d.applied, d.due = r.limits, v
		}
	}
	next = never
	if len(f.pending) > 0 {
		next = f.pending[0].Applied
	}
	for i := range f.domains {
		if f.domains[i].due <= v {
			f.choose(i, v)
		}
		next = min(next, f.domains[i].due)
	}
	return next
}

func (f *cpufreq) choose(i int, v recording.Time) {
	d := &f.domains[i]
	ceiling := cmp.Or(d.applied.ceilingKHz, d.tuning.MaxKHz)
	limited := func(kHz int) int { return min(max(kHz, d.applied.floorKHz), ceiling) }
	kHz := ceiling
	d.due = never
	switch d.Governor {
	case powersave:
		kHz = limited(d.tuning.MinKHz)
	case ondemand:
		load := f.load(i, v)
		kHz = limited(d.tuning.Choose(d.StepsKHz, load))
		d.holding = load > d.tuning.Threshold && (d.holding || limited(f.kHz[i]) < ceiling)
		if d.sampled, d.due = v, v.Add(d.tuning.Period); d.holding {
			d.due = v.Add(d.tuning.Hold)
		}
	}
	if kHz != f.kHz[i] {
		f.kHz[i] = kHz
		f.chip.setClock(i, kHz)
		f.out.Write(recording.Frequency{At: v, Domain: d.ID, KHz: kHz})
	}
}

// load returns the busiest core's share of the time since the last look.
func (f *cpufreq) load(i int, v recording.Time) float64 {
	most := 0.0
	for _, cpu := range f.domains[i].CPUs {
		most = max(most, f.chip.cores[cpu].worked)
		f.chip.cores[cpu].worked = 0
	}
	return most / float64(max(v-f.domains[i].sampled, 1))
}

// readIdle gives each core's idle time as /proc/stat does, in steps of 10 ms.
func (p *player) readIdle(idle []time.Duration) {
	for cpu := range idle {
		idle[cpu] = (time.Duration(p.v) - time.Duration(p.chip.cores[cpu].workedInAll)).Truncate(10 * time.Millisecond)
	}
}
