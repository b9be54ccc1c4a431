package governor

import (
	"fmt"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"leadfoot/governor/internal/clocks"
	"leadfoot/governor/internal/cpufreq"
	"leadfoot/internal/linux/steering"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// A loop carries a policy's decisions out, in the governor's own process.
type loop struct {
	policy    *Policy
	actuators []*actuator
	mover     *steering.Mover // nil unless steering
	// clocks is empty for a policy that does not look at them.
	clocks   []*cpufreq.Attribute
	clockKHz []int
	// decision is the policy's latest.
	decision Decision
	inCycle  bool

	// writers is nil for stock, which holds no limit.
	writers *cpufreq.Writers
	pause   *pauseWatch
	// lookAt is when to look next at the program and for other writers.
	lookAt recording.Time
	// pausedAt is when the present pause was noticed, or zero, and pausedFor is
	// the length of all before it.
	pausedAt  recording.Time
	pausedFor time.Duration

	// log is a pipe that never blocks, and unlogged counts what did not fit.
	log      int
	changes  []clocks.Change
	unlogged int
}

// newLoop makes the first changes to the board.
func newLoop(o job, log int) (*loop, error) {
	spec, err := Parse(o.Spec)
	if err != nil {
		return nil, err
	}
	l := &loop{log: log, clockKHz: make([]int, len(o.Domains)), changes: make([]clocks.Change, 0, len(o.Domains))}
	if l.policy, err = NewPolicy(spec, o.Domains, o.Seed); err != nil {
		return nil, err
	}
	var files limitFiles
	if len(o.Found) > 0 {
		if files, err = openLimitFiles(o.Tree); err != nil {
			return nil, err
		}
		l.writers, l.pause = files.writers, newPauseWatch(o.Program)
	}
	for _, h := range o.Found {
		a, err := openActuator(files, spec, o.Domains[h.Index].ID, h)
		if err != nil {
			return nil, err
		}
		l.actuators = append(l.actuators, a)
	}
	if err := tellOfOndemand(l.policy, o); err != nil {
		return nil, err
	}
	if l.policy.needsClocks() {
		for _, d := range o.Domains {
			// If the file cannot be opened, the clock is not known.
			clock, _ := cpufreq.Open(o.Tree.Path(o.Tree.Domain(d.ID), cpufreq.Clock), unix.O_RDONLY)
			l.clocks = append(l.clocks, clock)
		}
	}
	if o.Threads != nil {
		l.mover, err = steering.Open(o.Threads)
	}
	return l, err
}

// act takes an edge and returns the time of the next Tick. It does not allocate
// unless it fails.
func (l *loop) act(e recording.Edge) (recording.Time, error) {
	wasBusy := l.busy()
	// An edge of the program's may be the first sign that it goes on.
	if l.pausedAt != 0 || wasBusy && e.At >= l.lookAt {
		l.look(e.At)
	}
	stepped := l.step(e)
	if err := l.setLimits(e.At); err != nil {
		return 0, err
	}
	if stepped {
		if err := l.moveThreads(e); err != nil {
			return 0, fmt.Errorf("moving a mark worker's thread: %w", err)
		}
	}

	tick := l.policyTick()
	switch {
	case l.pausedAt != 0:
		return nextRound(e.At, lookWhilePaused), nil
	case !l.busy():
		return tick, nil
	case !wasBusy || e.At >= l.lookAt:
		l.lookAt = nextRound(e.At, lookWhileLimiting)
	}
	if tick == 0 {
		return l.lookAt, nil
	}
	return min(tick, l.lookAt), nil
}

// busy reports whether a pause would matter now: a limit is held, or a cycle is
// being timed.
func (l *loop) busy() bool { return l.writers != nil && l.inCycle || l.limiting() }

func (l *loop) limiting() bool {
	return slices.ContainsFunc(l.actuators, func(a *actuator) bool { return a.asked != request{} })
}

// look finds out whether the run is paused, and whether others have set limits.
func (l *loop) look(now recording.Time) {
	l.writers.Look(nil)
	switch paused := l.pause.paused(); {
	case paused && l.pausedAt == 0:
		l.pausedAt = now
	case !paused && l.pausedAt != 0:
		l.pausedAt, l.pausedFor = 0, l.pausedFor+max(now.Sub(l.pausedAt), 0)
	}
}

// policyTick returns when the policy wants a Tick, or zero.
func (l *loop) policyTick() recording.Time {
	if l.decision.Tick == 0 {
		return 0
	}
	return l.decision.Tick.Add(l.pausedFor)
}

// step gives an edge to the policy, unless it is a Tick that only the loop asked
// for. The policy's time stands still in a pause, or it would take the pause for
// a long cycle.
func (l *loop) step(e recording.Edge) (stepped bool) {
	first, tick := l.decision.MaxKHz == nil, l.policyTick()
	if wanted := l.pausedAt == 0 && tick != 0 && e.At >= tick; e.Kind == recording.Tick && !first && !wanted {
		return false
	}
	for i, clock := range l.clocks {
		l.clockKHz[i] = clock.KHz()
	}
	l.inCycle = e.Kind == recording.CycleStart || l.inCycle && e.Kind != recording.CycleEnd
	e.At = e.At.Add(-l.pausedFor)
	l.decision = l.policy.Step(e, l.clockKHz)
	return true
}

// setLimits brings each domain to the policy's decision, and logs what changed.
func (l *loop) setLimits(asked recording.Time) error {
	l.changes = l.changes[:0]
	for _, a := range l.actuators {
		d, i := l.decision, a.Index
		wish := request{d.MinKHz[i], d.MaxKHz[i], d.FloorKHz[i], d.CeilingKHz[i]}
		if l.pausedAt != 0 || a.taken() {
			wish = request{}
		}
		if wish == a.asked {
			continue
		}
		c, err := a.set(wish)
		if err == nil && a.taken() {
			c, err = a.set(request{}) // The write has shown that another program took the limit.
		}
		if err != nil {
			return err
		}
		c.Cycle, c.Asked = l.decision.Cycle, asked
		l.changes = append(l.changes, c)
	}
	for i := range l.changes {
		if _, err := unix.Write(l.log, bytesOf(l.changes[i:i+1])); err != nil {
			l.unlogged++
		}
	}
	return nil
}

func (l *loop) moveThreads(e recording.Edge) error {
	if l.decision.Thread != 0 {
		return l.mover.Move(int(l.decision.Thread), l.decision.MoveTo != Home)
	}
	if l.mover != nil && e.Kind == recording.CycleEnd {
		return l.mover.AllHome()
	}
	return nil
}

// lift ends our limits. The journal could do that too, but it knows less
// exactly which of them are still ours.
func (l *loop) lift() {
	for _, a := range l.actuators {
		l.writers.Look(nil)
		_, _ = a.set(request{}) // What fails here is left to the journal.
	}
}

const changeSize = int(unsafe.Sizeof(clocks.Change{}))

// bytesOf gives changes as they cross the pipe, between copies of one binary.
func bytesOf(changes []clocks.Change) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(changes))), len(changes)*changeSize)
}

func (l *loop) warnings() []recording.Warning {
	warnings := l.policy.Warnings()
	for _, a := range l.actuators {
		if a.taken() {
			warnings = append(warnings, warning.LimitTaken.With(fmt.Sprintf(
				"another program set a frequency limit of domain %d during the run. Its limit was left as it is, "+
					"and the rest of the run had no policy there; stop that program and repeat the run", a.id)))
		}
	}
	if l.unlogged > 0 {
		warnings = append(warnings, warning.LimitsLost.With(fmt.Sprintf(
			"%d limits were set while leadfoot was delayed and are not in the recording, "+
				"so the share of marking that was capped is approximate", l.unlogged)))
	}
	return warnings
}
