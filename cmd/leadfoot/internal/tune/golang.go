package tune

import (
	"fmt"
	"go/version"
	"maps"
	"math"
	"slices"
	"strconv"

	"leadfoot/internal/plan"
	"leadfoot/internal/text/quantity"
)

const (
	mib = 1 << 20
	// GOMEMLIMIT also counts the runtime's own memory. So the heap's goal is about this share of it, less these bytes.
	heapShare, runtimeBytes = 0.93, 3 * mib
	// leastGoal is the smallest heap goal that is proposed, over the live heap. Below it the collector hardly rests.
	leastGoal = 1.25
	// mostRoom is the largest room above the live heap that is tried, over the baseline's. By then few cycles are left.
	mostRoom = 48
)

// goSettings crosses sizes of the heap with numbers of processors.
func goSettings(p program) (all []setting) {
	procs, _ := strconv.Atoi(p.inForce["GOMAXPROCS"]) // Zero is not known.
	heaps := goHeaps(p)
	for _, heap := range heaps {
		heap.place = append(slices.Clip(heap.place), 0)
		all = append(all, heap)
	}
	for fewer := procs / 2; fewer >= 1; fewer /= 2 {
		for _, heap := range heaps {
			env := map[string]string{"GOMAXPROCS": strconv.Itoa(fewer)}
			maps.Copy(env, heap.arm.Env)
			heap.arm.Env = env
			heap.place = append(slices.Clip(heap.place), 1.5*math.Log2(float64(fewer)/float64(procs)))
			all = append(all, heap)
		}
	}
	return all
}

// goHeaps lists values of GOGC, and then heaps that GOMEMLIMIT alone decides, which suit a live heap that varies.
// Each has a GOMEMLIMIT, so that a live heap that grows cannot take several times its size. Go has that
// since 1.19, so an older program keeps its heap.
//
// Each cycle costs about the same, and one starts when the room between the live heap and the goal is used up. So the
// collector's work falls as that room grows.
func goHeaps(p program) []setting {
	heaps := []setting{{collection: 1, memory: 1, place: []float64{0, 0}}}
	lacksLimit := func(v string) bool { return version.IsValid(v) && version.Compare(v, "go1.19") < 0 }
	if p.goalBytes == 0 || slices.ContainsFunc(p.versions, lacksLimit) {
		return heaps
	}
	limitFor := func(goal float64) float64 { return (goal + runtimeBytes) / heapShare }
	goalUnder := func(limit float64) float64 { return heapShare*limit - runtimeBytes }
	// The goal is at least twice the live heap unless a setting says otherwise. The largest goal can lag behind the
	// largest live heap, which may be that of the last cycle.
	baseGoal := p.goalBytes
	if p.inForce["GOMEMLIMIT"] == "off" {
		percent, _ := strconv.ParseFloat(p.inForce["GOGC"], 64)
		baseGoal = max(baseGoal, p.liveBytes*(1+percent/100))
	}
	room := max(baseGoal-p.liveBytes, mib)
	// outside is the memory that the runtime does not count, such as the program's code.
	outside := max(p.peakBytes-limitFor(p.goalBytes), 0)
	// A heap that the trials never fill must still fit once it is full.
	top := min(0.99*p.mostBytes-outside, limitFor(p.liveBytes+mostRoom*room))
	if own, err := quantity.Parse(p.inForce["GOMEMLIMIT"]); err == nil && !p.isLimited {
		top = min(top, own.Value) // It may be all that the program's container has.
	}
	seen := map[string]bool{}
	add := func(percent string, limit, goal, byLimit float64) {
		limit = math.Floor(limit/mib) * mib
		goal = min(goal, goalUnder(limit))
		arm := plan.Arm{Env: map[string]string{"GOGC": percent, "GOMEMLIMIT": fmt.Sprintf("%.0fMiB", limit/mib)}}
		if name := fmt.Sprint(arm.Env); goal >= max(leastGoal*p.liveBytes, p.liveBytes+2*mib) && !seen[name] {
			seen[name] = true
			grown := (goal - p.liveBytes) / room
			heaps = append(heaps, setting{
				arm: arm, place: []float64{math.Log2(grown) / 1.5, byLimit}, collection: 1 / grown,
				memory: (limitFor(goal) + outside) / p.peakBytes, mostLiveBytes: goalUnder(limit) / leastGoal,
			})
		}
	}
	for _, percent := range []float64{50, 75, 125, 150, 200, 300, 400, 600, 800, 1200, 1600} {
		goal := max(p.liveBytes*(1+percent/100), 4*mib*percent/100)
		if guard := 0.95*p.mostBytes - outside; limitFor(goal) <= min(guard, top) {
			add(fmt.Sprint(percent), min(guard, 2*limitFor(goal), max(top, limitFor(goal))), goal, 0)
		}
	}
	// The best is often the largest heap that fits, so the steps are small near the top.
	for limit := top; limit > p.liveBytes+2*mib; {
		add("off", limit, math.Inf(1), 1)
		if limit > 0.8*(p.mostBytes-outside) {
			limit *= 0.98
		} else {
			limit *= 0.85
		}
	}
	return heaps
}
