// Package sim is the simulated board. It plays what was observed of a real
// program on a board's model, under a real policy, and reads the resulting
// current with the real driver. Out comes an ordinary recording on the board's
// own clock. docs/simulation.md describes the model and its limits.
package sim

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"leadfoot/governor"
	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler/meter"
)

const (
	// holdBack is the most that playing waits for a load or a gctrace line that
	// began before the settled instant. With the observers' delay and the
	// writer's it stays within the second that a crash may cost.
	holdBack = 200 * time.Millisecond
	// stride is the most that is played before the meter catches up.
	stride      = 500 * time.Millisecond
	defaultIdle = 2 * time.Second
	// margin keeps idle stretches clear of the program and of the first and last
	// samples, and is more than the meter ever looks back.
	margin = 20 * time.Millisecond
)

// A Board is one simulated run. Call Begin, then Write and Advance from any
// goroutines, then Close.
type Board struct {
	options Options
	setup   setup
	spec    governor.Spec
	about   recording.Board
	meter   *meter.Simulated

	mu       sync.Mutex
	player   player
	exit     *recording.Exit
	programs []recording.Program
	// settled is the latest instant given to Advance.
	settled recording.Time
	// announced is set for a source that holds settled at the start of a cycle
	// under way, as all but gctrace do.
	announced bool
	closed    bool
}

// New prepares a run, and refuses a board or policy that cannot work.
func New(o Options) (*Board, error) {
	s, err := o.setup()
	if err != nil {
		return nil, err
	}
	if o.Start <= 0 {
		return nil, errors.New("a simulated run needs the time of its start")
	}
	o.Idle = cmp.Or(o.Idle, defaultIdle)
	b := &Board{options: o, setup: s}
	chip := newChip(s.model, o.Physics, s.collectorWait)
	b.about = recording.Board{Name: "sim:" + s.name, Model: s.title, Cores: len(chip.cores), Domains: s.model.Domains()}

	// The clocks start in step, unless the host booted too recently to leave
	// room for the first idle stretch.
	start := instant{o.Start, max(o.Start, recording.Time(o.Idle+time.Second))}
	powerOn := start.virtual.Add(-o.Idle - 2*margin)
	b.player = player{
		chip: chip, hostCores: cmp.Or(o.HostCores, len(chip.cores)), others: o.Others,
		governed: map[int]bool{0: true}, owners: map[int32]int{},
		scheduler: scheduler{chip: chip, taken: make([]bool, len(chip.cores)), moves: map[int32][]move{}},
		cpufreq:   cpufreq{chip: chip, delay: times(time.Microsecond, s.model.TransitionUS.Value)},
		t:         start.observed, v: start.virtual, clockMap: clockMap{start}, truth: Truth{[]total{{at: powerOn}}},
	}
	b.player.truth.draw(start.virtual, s.model.IdleW.Value, 0)
	for i := range b.about.Domains {
		b.about.Domains[i].Governor = s.governor
		b.player.cpufreq.domains = append(b.player.cpufreq.domains,
			domain{Domain: b.about.Domains[i], tuning: tunedFor(s.name, b.about.Domains[i])})
	}

	if b.spec, err = governor.Parse(o.Policy); err != nil {
		return nil, err
	}
	if err := b.spec.Check(b.about, ""); err != nil {
		return nil, err
	}
	if b.player.policy, err = governor.NewPolicy(b.spec, b.about.Domains, o.Seed); err != nil {
		return nil, err
	}
	// Between caps, the userspace actuator holds its domains at the top.
	g := b.player.policy.Governed()
	for i, d := range b.about.Domains {
		if _, ok := g.KHz[d.ID]; ok && g.Actuator == "userspace" {
			b.player.cpufreq.domains[i].Governor = performance
		}
		if d.Governor == ondemand && !o.BareCaps {
			b.player.policy.Under(i, b.player.cpufreq.domains[i].tuning, b.player.readIdle)
		}
	}
	b.meter, err = meter.Simulate(meter.SimOptions{
		Seed: o.Seed, Start: powerOn, Volts: s.model.Volts.Value, Rail: s.model.Rail,
		NoiseW: o.NoiseW, Uncalibrated: o.Uncalibrated,
	}, rail{&b.player.truth, s.model.Volts.Value}.MeanAmps)
	if err != nil {
		return nil, err
	}
	return b, nil
}

// A rail is the board as its meter sees it.
type rail struct {
	truth *Truth
	volts float64
}

func (r rail) MeanAmps(from, to recording.Time) float64 {
	return r.truth.EnergyJ(from, to) / to.Sub(from).Seconds() / r.volts
}

// Describe returns the board for the recording's header.
func (b *Board) Describe() recording.Board { return b.about }

// Meter returns the meter for the recording's header.
func (b *Board) Meter() recording.Meter { return b.meter.Description() }

// Truth returns what the rail really drew. It is nil without
// [Options.KeepTruth], and is complete after Close.
func (b *Board) Truth() *Truth {
	if !b.options.KeepTruth {
		return nil
	}
	return &b.player.truth
}

func (b *Board) governed() bool { return b.spec.Name() != (governor.Spec{}).Name() }

// Begin starts the recording. The board writes to out from inside its methods.
func (b *Board) Begin(out recording.Sink) {
	b.mu.Lock()
	defer b.mu.Unlock()
	p := &b.player
	p.out = out
	p.cpufreq.begin(out, p.truth.totals[0].at)
	out.Write(recording.Idle{Start: p.v.Add(-margin - b.options.Idle), End: p.v.Add(-margin)})
	if b.governed() {
		out.Write(p.policy.Governed())
		out.Write(warning.SimulatedPolicy.With(fmt.Sprintf("The effect of %s is a prediction. It assumes that the "+
			"collector waits on memory for %.3g%% of its time, and the real program never ran under the policy. "+
			"Measure on a board to test it.", b.spec, 100*b.setup.collectorWait)))
	}
	p.tell(recording.Edge{Kind: recording.Tick})
}

// Govern has the policy follow the cycles of a process. It always follows those
// that name no process.
func (b *Board) Govern(pid int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.player.governed[pid] = true
}

// Write takes what was observed of the real program.
func (b *Board) Write(event recording.Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return
	}
	switch p := &b.player; e := event.(type) {
	case recording.Program:
		b.programs, b.announced = append(b.programs, e), e.Events != "gctrace"
	case recording.Cycle:
		if e.Work != nil {
			e.Work = new(*e.Work)
		}
		// Each process reports its own in order.
		at := len(p.cycles)
		for at > 0 && p.cycles[at-1].PID != e.PID && p.cycles[at-1].Start() > e.Start() {
			at--
		}
		p.cycles = slices.Insert(p.cycles, at, e)
	case recording.Thread:
		p.owners[e.ID] = e.PID
		p.out.Write(e)
	case recording.Process:
		p.carried = append(p.carried, carryProcess(e))
	case recording.Sweep:
		p.sweeps = append(p.sweeps, e)
	case recording.Slices:
		p.scheduler.queue, p.sliced = append(p.scheduler.queue, e...), p.sliced || len(e) > 0
	case recording.Load:
		p.loads = append(p.loads, e)
	case recording.Exit:
		b.exit = &e
	case recording.Samples, recording.Gap, recording.Idle,
		recording.Health, recording.Frequency, recording.Governed, recording.Limit:
		// These would describe the host.
	case recording.LoadMark:
		p.carried = append(p.carried, carryMark(e))
	case recording.Settings:
		p.carried = append(p.carried, carrySettings(e))
	case recording.Concurrent:
		p.carried = append(p.carried, carryConcurrent(e))
	case recording.MetricValue:
		p.carried = append(p.carried, carryValue(e))
	case recording.StackSamples:
		p.carried = append(p.carried, carrySamples(e))
	default:
		p.out.Write(e)
	}
}

// Advance says that all events before the observed instant until have been
// delivered. A cycle that turns up later all the same is still recorded at its
// place, but what was already played stays the application's.
func (b *Board) Advance(until recording.Time) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed {
		return nil
	}
	b.settled = max(b.settled, until)
	horizon := b.settled.Add(-holdBack)
	if loads := b.player.loads; b.announced && len(loads) > 0 {
		horizon = max(horizon, min(loads[len(loads)-1].End, b.settled))
	}
	// A cycle's share of the CPU is known only once all its slices are.
	if i := slices.IndexFunc(b.player.cycles, func(c recording.Cycle) bool { return c.End > b.settled }); i >= 0 {
		horizon = min(horizon, b.player.cycles[i].Start()-1)
	}
	return b.play(horizon)
}

func (b *Board) play(until recording.Time) error {
	p := &b.player
	for more := true; more; more = p.t < until {
		p.play(min(until, p.t.Add(stride)))
		for ; len(b.programs) > 0 && b.programs[0].Start <= b.settled; b.programs = b.programs[1:] {
			b.programs[0].Start = p.clockMap.at(b.programs[0].Start)
			p.out.Write(b.programs[0])
		}
		if err := b.meter.Advance(p.v, p.out); err != nil {
			return err
		}
		if !b.options.KeepTruth {
			p.truth.forget(p.v.Add(-margin))
		}
	}
	return nil
}

// Close plays the rest, lifts the policy's limits and lets the board idle.
// Without an Exit the recording is left as one that was cut short.
func (b *Board) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.closed || b.player.out == nil {
		return nil
	}
	b.closed = true
	p := &b.player
	end := max(p.lastObserved(), b.settled)
	if b.exit != nil {
		end = max(p.lastObserved(), b.exit.At)
	}
	b.settled = never
	if err := b.play(end); err != nil {
		return err
	}
	for _, w := range b.warnings() {
		p.out.Write(w)
	}
	if b.exit == nil {
		return nil
	}

	exit := *b.exit
	exit.At = p.clockMap.at(exit.At)
	if exit.Usage != nil {
		exit.Usage = new(*exit.Usage)
		exit.Usage.CPU = p.cpu.stretch(exit.Usage.CPU)
	}
	p.out.Write(exit)

	own := make([]int, len(b.about.Domains))
	p.tick = never
	p.cpufreq.ask(governor.Decision{MinKHz: own, MaxKHz: own, FloorKHz: own, CeilingKHz: own}, p.v)
	p.out.Write(recording.Idle{Start: p.v.Add(margin), End: p.v.Add(margin + b.options.Idle)})
	return b.play(p.t.Add(b.options.Idle + 2*margin))
}

func (b *Board) warnings() []recording.Warning {
	p := &b.player
	warnings := p.policy.Warnings()
	if len(warnings) == 0 && b.spec.Name() == "boost" && b.setup.governor == performance {
		warnings = append(warnings, warning.PolicyIdle.With(fmt.Sprintf("The policy %s changed nothing, because this "+
			"board already runs at its top frequency. Use --governor ondemand.", b.spec)))
	}
	if share := p.withoutCore / p.cpu.observed; share > 0.01 {
		warnings = append(warnings, warning.SimulatedCores.With(fmt.Sprintf("The program used more cores than %s has, "+
			"so %.0f%% of its CPU time was not simulated. Keep it to %d cores, as with taskset or GOMAXPROCS=%[3]d.",
			b.about.Name, 100*share, b.about.Cores)))
	}
	if p.lateCycles > 0 {
		warnings = append(warnings, warning.SimulatedLateCycles.With(fmt.Sprintf("%d cycles were reported after their "+
			"start had been simulated, so that part drew the application's power. Use --events ebpf, watch or poll.",
			p.lateCycles)))
	}
	return warnings
}
