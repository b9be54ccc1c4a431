package sim

import (
	"cmp"
	"math"
	"slices"

	"leadfoot/internal/boardfile"
)

// Physics is the form of the power model.
type Physics int

const (
	// Additive is the form that [boardfile.Model] describes.
	Additive Physics = iota
	// Saturating is for testing estimators against a form that they do not
	// fit. Power above idle grows as the number of busy cores to the power of
	// saturation, and leakage rises as the chip warms.
	Saturating
)

const (
	saturation   = 0.85
	leakageWPerC = 0.005
	roomC        = 25
)

// A core is one CPU of the model at its present frequency.
type core struct {
	cluster *boardfile.Cluster
	// class is 0 for the fastest cores, and higher for slower ones.
	class int
	// reserved is set while a steered mark worker has the core.
	reserved bool

	now, top pace
	watts    float64

	// The shares of the present instant that go to the program, to its
	// collector (a part of the former), and to other processes.
	busy, collecting, others float64
	// worked is the busy time since the kernel's governor last looked, and workedInAll since the start.
	worked, workedInAll float64
}

// A pace is the time that work takes, relative to the fastest core at its top.
type pace struct{ application, collector float64 }

// of returns the pace of work of which the given share is the collector's.
func (p pace) of(share float64) float64 { return p.application + share*(p.collector-p.application) }

// A chip turns what is running into speed and power.
type chip struct {
	model         *boardfile.Model
	physics       Physics
	collectorWait float64
	// fastest is the work per second of the fastest core at its top.
	fastest float64

	cores []core
	// ranked lists the cores in the order in which work takes them, and usual
	// is that order when none is reserved.
	ranked, usual []int
	// domains holds each domain's cores, and sharedW its shared power.
	domains [][]int
	sharedW []float64

	celsius, restingC float64
}

func newChip(m *boardfile.Model, physics Physics, collectorWait float64) *chip {
	c := &chip{model: m, physics: physics, collectorWait: collectorWait}
	speed := func(cl *boardfile.Cluster) float64 { return cl.WorkPerClock.Value * float64(slices.Max(cl.StepsKHz)) }
	for i := range m.Clusters {
		cl := &m.Clusters[i]
		c.fastest = max(c.fastest, speed(cl))
		class := 0
		for j := range m.Clusters {
			if speed(&m.Clusters[j]) > speed(cl) {
				class++
			}
		}
		for _, cpu := range cl.CPUs {
			c.cores, c.ranked = append(c.cores, core{cluster: cl, class: class}), append(c.ranked, cpu)
		}
	}
	for i, d := range m.Domains() {
		c.domains, c.sharedW = append(c.domains, d.CPUs), append(c.sharedW, 0)
		c.setClock(i, slices.Max(d.StepsKHz))
		for _, cpu := range d.CPUs {
			c.cores[cpu].top = c.cores[cpu].now
		}
	}
	c.sortCores()
	c.usual = slices.Clone(c.ranked)
	c.restingC = roomC + m.HeatCPerW.Value*m.IdleW.Value
	c.celsius = c.restingC
	return c
}

func (c *chip) setClock(domain, kHz int) {
	for _, cpu := range c.domains[domain] {
		k := &c.cores[cpu]
		slower := c.fastest/(k.cluster.WorkPerClock.Value*float64(kHz)) - 1
		k.now = pace{1 + (1-c.model.ApplicationWait.Value)*slower, 1 + (1-c.collectorWait)*slower}
		k.watts, c.sharedW[domain] = k.cluster.Core.Watts(kHz), k.cluster.Shared.Watts(kHz)
	}
}

// rank is lower for the core that work takes first.
func (c *chip) rank(cpu int) int {
	if c.cores[cpu].reserved {
		return -1
	}
	return c.cores[cpu].class
}

func (c *chip) sortCores() {
	slices.SortFunc(c.ranked, func(a, b int) int { return cmp.Or(c.rank(a)-c.rank(b), a-b) })
}

// reserve gives one more of a domain's cores to a mark worker, if it has one.
func (c *chip) reserve(domain int) {
	for _, cpu := range c.domains[domain] {
		if !c.cores[cpu].reserved {
			c.cores[cpu].reserved = true
			break
		}
	}
	c.sortCores()
}

// release ends one reservation.
func (c *chip) release() {
	c.cores[c.ranked[0]].reserved = false
	c.sortCores()
}

// spread makes a number of cores busy, the last of them perhaps in part.
func (c *chip) spread(threads float64) {
	for i, cpu := range c.ranked {
		c.cores[cpu].busy = min(max(threads-float64(i), 0), 1)
	}
}

// work divides the busy cores' time between application and collector, given
// the collector's share of the work. It returns how many times longer that
// work takes than on the usual cores at their top frequencies. Work flows to
// the cores that can take it, as it does under Go's scheduler.
func (c *chip) work(share float64) (stretch float64) {
	var threads, speed, steered float64
	changed := false
	for i := range c.cores {
		k := &c.cores[i]
		threads += k.busy
		changed = changed || k.reserved || k.now != k.top
		if k.reserved {
			steered += k.busy / k.now.collector
		} else {
			speed += k.busy / k.now.of(share)
		}
	}
	speed += steered

	// Assists do the marking that steered workers are too slow for.
	onWorkers, elsewhere := 0.0, share
	if steered > 0 {
		onWorkers = min(share*speed/steered, 1)
		elsewhere = max(share*speed-steered, 0) / max(speed-steered, 1e-12)
	}
	for i := range c.cores {
		k, mix := &c.cores[i], min(elsewhere, 1)
		if k.reserved {
			mix = onWorkers
		}
		k.collecting = k.busy * mix * k.now.collector / k.now.of(mix)
	}
	if !changed || threads == 0 {
		return 1
	}

	usual := 0.0
	for i, cpu := range c.usual {
		usual += min(max(threads-float64(i), 0), 1) / c.cores[cpu].top.of(share)
	}
	stretch = usual / speed
	if threads < 1 { // The rest of the time is sleep, which does not stretch.
		whole := 1 - threads + threads*stretch
		k := &c.cores[c.ranked[0]]
		k.busy, k.collecting = k.busy*stretch/whole, k.collecting*stretch/whole
		return whole
	}
	return stretch
}

// lend gives up to so many cores to other processes.
func (c *chip) lend(cores float64) {
	for _, cpu := range c.ranked {
		k := &c.cores[cpu]
		k.others = min(cores, 1-k.busy)
		cores -= k.others
	}
}

// power returns what the rail draws, and the collector's part of it.
func (c *chip) power() (watts, collector float64) {
	ratio := c.model.CollectorPower.Value
	running := 0.0
	for d, cpus := range c.domains {
		var busy, collecting float64
		for _, cpu := range cpus {
			busy += c.cores[cpu].busy + c.cores[cpu].others
			collecting += c.cores[cpu].collecting
		}
		if busy == 0 {
			continue
		}
		coreW, sharedW := c.cores[cpus[0]].watts, c.sharedW[d]*min(busy, 1)
		if c.physics == Saturating {
			coreW, sharedW = coreW+c.sharedW[d], 0
		}
		watts += coreW*(busy-collecting+ratio*collecting) + sharedW
		collector += coreW*ratio*collecting + sharedW*collecting/busy
		running += busy
	}
	if c.physics == Saturating {
		scale := math.Pow(max(running, 1), saturation-1)
		watts, collector = watts*scale+leakageWPerC*(c.celsius-c.restingC), collector*scale
	}
	return c.model.IdleW.Value + watts, collector
}

// warm moves the temperature on by a stretch of constant power.
func (c *chip) warm(watts, seconds float64) {
	if seconds > 0 {
		c.celsius += (roomC + c.model.HeatCPerW.Value*watts - c.celsius) * seconds / (seconds + c.model.HeatS.Value)
	}
}
