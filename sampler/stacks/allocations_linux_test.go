package stacks

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testtarget"
	"leadfoot/recording"
	"leadfoot/sampler"
)

// allocated is a sink that sums bytes by the innermost function of package main.
type allocated struct {
	mu             sync.Mutex
	locations      map[uint32][]recording.Frame
	bytes          map[string]float64
	total, samples float64
}

func (a *allocated) Write(e recording.Event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	switch e := e.(type) {
	case recording.Location:
		a.locations[e.ID] = e.Frames
	case recording.Allocations:
		for _, x := range e {
			a.bytes[a.function(x.Stack)] += float64(x.Bytes)
			a.total, a.samples = a.total+float64(x.Bytes), a.samples+float64(x.Samples)
		}
	}
}

func (a *allocated) function(stack []uint32) string {
	for _, id := range stack {
		for _, f := range a.locations[id] {
			if strings.HasPrefix(f.Function, "main.") {
				return f.Function
			}
		}
	}
	return "other"
}

// sampleAllocations runs a program from its start, and also returns what it prints.
func sampleAllocations(t *testing.T, path, flags string) (*allocated, string) {
	t.Helper()
	got := &allocated{locations: map[uint32][]recording.Frame{}, bytes: map[string]float64{}}
	var out strings.Builder
	cmd := exec.CommandContext(t.Context(), path, strings.Fields(flags)...)
	cmd.Stdout = &out
	var o *AllocationObserver
	testtarget.RunHeld(t, cmd, func(pid int) {
		var err error
		if o, err = StartAllocations(sampler.Target{PID: pid, Held: true}, got); errors.Is(err, os.ErrPermission) {
			testenv.Unavailable(t, err.Error())
		} else if err != nil {
			t.Fatal(err)
		}
	})
	if err := errors.Join(o.Stop(), cmd.Wait()); err != nil {
		t.Fatal(err)
	}
	return got, out.String()
}

// checkShares judges the samples by what the program is known to allocate.
func checkShares(t *testing.T, path, flags string) {
	t.Helper()
	got, out := sampleAllocations(t, path, flags)
	var cycles, bytes float64
	if _, err := fmt.Sscanf(out, "numgc %f\nbytes %f", &cycles, &bytes); err != nil {
		t.Fatal(err)
	}
	if math.Abs(got.total/bytes-1) > 0.1 {
		t.Errorf("the samples stand for %.0f bytes, and the runtime counted %.0f", got.total, bytes)
	}
	t.Logf("%.0f samples: %.1f, %.1f and %.1f%%", got.samples, 100*got.bytes["main.seventy"]/got.total,
		100*got.bytes["main.twenty"]/got.total, 100*got.bytes["main.ten"]/got.total)
	for function, want := range map[string]float64{"main.seventy": 0.7, "main.twenty": 0.2, "main.ten": 0.1} {
		if share := got.bytes[function] / got.total; math.Abs(share-want) > 0.05 {
			t.Errorf("%s has %.3f of the bytes in %.0f samples, want %.1f", function, share, got.samples, want)
		}
	}
}

func TestAllocationShares(t *testing.T) {
	if testing.Short() {
		t.Skip("it samples a real program for seconds")
	}
	path := testtarget.Shares(t, testtarget.Options{Stripped: true, PIE: true})
	for name, flags := range map[string]string{
		"small and large": "-sizes 64,1024,65536 -mb 300 -stats",
		"large and small": "-sizes 1048576,16,4096 -mb 500",
		"only large":      "-sizes 40960,1048576,262144 -mb 24000",
		// Samples come in bursts, so functions that share a size class take many more to tell apart.
		"one size": "-sizes 64,64,64 -mb 30000",
	} {
		t.Run(name, func(t *testing.T) { checkShares(t, path, flags) })
	}
}

func TestPaceKeepsToItsBudget(t *testing.T) {
	const hitCost = 5 * time.Microsecond
	for _, perSecond := range []float64{100, 10_000, 150_000} {
		p := pace{hitCost: hitCost}
		p.noteSwitch(time.Second) // A stall while switching must not end the sampling.
		var total, spent time.Duration
		for total < 20*time.Second {
			off, on := p.next()
			if off == 0 {
				on = time.Duration(min(0.1, 64/perSecond) * float64(time.Second))
			} else if off > 100*time.Millisecond || perSecond*hitCost.Seconds() < hitBudget {
				t.Fatalf("at %g hits a second the breakpoint is off for %v", perSecond, off)
			}
			hits := int(perSecond * on.Seconds())
			p.note(hits, on, off+on)
			total, spent = total+off+on, spent+time.Duration(hits)*hitCost
		}
		want := min(hitBudget, perSecond*hitCost.Seconds())
		if share := float64(spent) / float64(total); math.Abs(share/want-1) > 0.15 {
			t.Errorf("at %g hits a second they take %.4f of the time, want %.4f", perSecond, share, want)
		}
	}
}

func TestHitsAreWeighedByTheTimeThatTheyLeft(t *testing.T) {
	p := pace{hitCost: 5 * time.Microsecond}
	const on, elapsed = 300 * time.Microsecond, 9 * time.Millisecond
	for _, gap := range []time.Duration{5 * time.Microsecond, 95 * time.Microsecond} {
		hits := int(on / (gap + p.hitCost))
		passes := float64(hits) + float64(elapsed-on)/float64(gap)
		if got := float64(hits) * p.weight(hits, on, elapsed); math.Abs(got/passes-1) > 1e-9 {
			t.Errorf("a pass every %v: the hits stand for %g passes of %g", gap, got, passes)
		}
	}
}

func TestHitsOutsideATurnDoNotGetItsWeight(t *testing.T) {
	const onAt, meant, elapsed = recording.Time(time.Second), 10 * time.Microsecond, 50 * time.Millisecond
	// One hit is from before the turn, and the other shows that the breakpoint stayed on for a tenth of it.
	p := slowPath{hits: []hit{
		{at: onAt.Add(-elapsed / 2), class: 1, bytes: 1}, {at: onAt.Add(elapsed / 10), class: 2, bytes: 1},
	}}
	p.addHits(onAt, meant, elapsed)
	for class, want := range map[int]float64{1: 1, 2: 10} {
		got := 0.0
		for _, s := range p.tally.sampled[class] {
			got += s.estimate
		}
		if got != want {
			t.Errorf("hit %d stands for %g passes, want %g", class, got, want)
		}
	}
}

func TestRareBigObjectsWaitForASample(t *testing.T) {
	bytes := map[uint32]float64{}
	tally := allocationTally{sink: recording.SinkFunc(func(e recording.Event) {
		batch, _ := e.(recording.Allocations)
		for _, a := range batch {
			bytes[a.Stack[0]] += float64(a.Bytes)
		}
	})}
	const common, rare = 40 << 10, 4 << 20
	tally.counted.Bytes[0], tally.counted.LargeObjects = 1000*common+2*rare, 1002
	tally.add(hit{bytes: common, stack: []uint32{1}}, 900)
	if tally.write(0, 1, false); len(bytes) > 0 {
		t.Fatalf("the common objects were charged with the rare ones: %v", bytes)
	}
	tally.add(hit{bytes: rare, stack: []uint32{2}}, 10)
	if tally.write(0, 1, false); math.Abs(bytes[2]/(2*rare)-1) > 0.02 || math.Abs(bytes[1]/(1000*common)-1) > 0.02 {
		t.Errorf("got %v, want %d and %d bytes", bytes, 1000*common, 2*rare)
	}
}

func TestAllocationsEndAtExec(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds and samples a real program")
	}
	// The second program is the same file, so the breakpoints lie in its allocator too.
	got, _ := sampleAllocations(t, testtarget.Shares(t, testtarget.Options{}), "-exec -mb 100")
	if got.bytes["main.seventy"] > 0 || got.total > 10<<20 {
		t.Errorf("%.0f bytes are charged: %v", got.total, got.bytes)
	}
}
