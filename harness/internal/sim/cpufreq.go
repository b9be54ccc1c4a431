package sim

import (
	"slices"
	"time"

	"leadfoot/governor"
	"leadfoot/recording"
)

// The kernel governors that can run beneath a policy.
const (
	performance = "performance"
	ondemand    = "ondemand"
)

// ondemand is tuned as on the board of Hussein et al.
const (
	samplingPeriod = 50 * time.Millisecond
	upThreshold    = 0.9
)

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
}

// limits are zero for the board's own setting.
type limits struct{ minKHz, maxKHz int }

type request struct {
	index int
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
		d, want := &f.domains[i], limits{decision.MinKHz[i], decision.MaxKHz[i]}
		if want != d.asked {
			d.asked = want
			f.pending = append(f.pending, request{i, recording.Limit{
				Cycle: decision.Cycle, Domain: d.ID, MinKHz: want.minKHz, MaxKHz: want.maxKHz,
				Asked: v, Written: v, Applied: v.Add(f.delay),
			}})
		}
	}
}

// update does what is due at v, and returns when something next is.
func (f *cpufreq) update(v recording.Time) (next recording.Time) {
	for ; len(f.pending) > 0 && f.pending[0].Applied <= v; f.pending = f.pending[1:] {
		r := f.pending[0]
		f.out.Write(r.Limit)
		// New limits make the kernel's governor look at once.
		f.domains[r.index].applied, f.domains[r.index].due = limits{r.MinKHz, r.MaxKHz}, v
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
	steps := d.StepsKHz
	kHz := steps[len(steps)-1]
	d.due = never
	if d.Governor == ondemand {
		if load := f.load(i, v); load <= upThreshold {
			step, _ := slices.BinarySearch(steps, steps[0]+int(load*float64(kHz-steps[0])))
			kHz = steps[step]
		}
		d.sampled, d.due = v, v.Add(samplingPeriod)
	}
	kHz = max(kHz, d.applied.minKHz)
	if d.applied.maxKHz != 0 {
		kHz = min(kHz, d.applied.maxKHz)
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
