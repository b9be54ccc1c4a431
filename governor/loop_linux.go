package governor

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"

	"leadfoot/governor/internal/clocks"
	"leadfoot/governor/internal/cpufreq"
	"leadfoot/governor/internal/steering"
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

	// log is a pipe that never blocks, and unlogged counts what did not fit.
	log      int
	changes  []clocks.Change
	unlogged int
}

// newLoop makes the first changes to the board.
func newLoop(o orders, log int) (*loop, error) {
	spec, err := Parse(o.Spec)
	if err != nil {
		return nil, err
	}
	l := &loop{log: log, clockKHz: make([]int, len(o.Domains)), changes: make([]clocks.Change, 0, len(o.Domains))}
	if l.policy, err = NewPolicy(spec, o.Domains, o.Seed); err != nil {
		return nil, err
	}
	for _, h := range o.Holdings {
		a, err := openActuator(o.Tree, spec, o.Domains[h.Index].ID, h)
		if err != nil {
			return nil, err
		}
		l.actuators = append(l.actuators, a)
	}
	if spec.name == nameMidpoint || spec.name == nameAdaptive {
		for _, d := range o.Domains {
			clock, _ := cpufreq.Open(o.Tree.Path(o.Tree.Domain(d.ID), cpufreq.Clock), unix.O_RDONLY) // Without it, it is not known.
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
	for i, clock := range l.clocks {
		l.clockKHz[i] = clock.KHz()
	}
	d := l.policy.Step(e, l.clockKHz)
	l.changes = l.changes[:0]
	for _, a := range l.actuators {
		if wish := (clocks.Range{Min: d.MinKHz[a.Index], Max: d.MaxKHz[a.Index]}); wish != a.asked {
			c, err := a.set(wish)
			if err != nil {
				return 0, err
			}
			c.Cycle, c.Asked = d.Cycle, e.At
			l.changes = append(l.changes, c)
		}
	}
	for i := range l.changes {
		if _, err := unix.Write(l.log, bytesOf(l.changes[i:i+1])); err != nil {
			l.unlogged++
		}
	}

	var err error
	if d.Thread != 0 {
		err = l.mover.Move(int(d.Thread), d.MoveTo != Home)
	} else if l.mover != nil && e.Kind == recording.CycleEnd {
		err = l.mover.AllHome()
	}
	if err != nil {
		return 0, fmt.Errorf("moving a mark worker's thread: %w", err)
	}
	return d.Tick, nil
}

const changeSize = int(unsafe.Sizeof(clocks.Change{}))

// bytesOf gives changes as they cross the pipe, between copies of one binary.
func bytesOf(changes []clocks.Change) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(changes))), len(changes)*changeSize)
}

func (l *loop) warnings() []recording.Warning {
	warnings := l.policy.Warnings()
	if l.unlogged > 0 {
		warnings = append(warnings, recording.Warning{Code: "limits_lost", Message: fmt.Sprintf(
			"%d limits were set while leadfoot was held up and are not in the recording, so the share of marking spent capped is approximate", l.unlogged)})
	}
	return warnings
}
