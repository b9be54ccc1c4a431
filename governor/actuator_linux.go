package governor

import (
	"cmp"
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"leadfoot/governor/internal/clocks"
	"leadfoot/governor/internal/cpufreq"
	"leadfoot/internal/linux/mono"
	"leadfoot/recording"
)

// An actuator sets one domain's limits, never above the board's own ceiling. It
// gives the domain up when another program sets one of the same limits.
type actuator struct {
	foundDomain
	id        int
	userspace bool
	// floor is nil unless it moves. ceiling is scaling_setspeed under the
	// userspace governor, and nil for boost.
	floor, ceiling *limitFile
	// asked is the policy's last request, and written what the files hold.
	asked   request
	written clocks.Range
}

// A request is one domain's part of a [Decision]. The zero request lifts all limits.
type request struct{ minKHz, maxKHz, floorKHz, ceilingKHz int }

// openActuator takes a domain over.
func openActuator(files limitFiles, spec Spec, id int, h foundDomain) (a *actuator, err error) {
	a = &actuator{foundDomain: h, id: id, userspace: spec.userspace, written: h.Own}
	tree := files.tree
	dir := tree.Domain(id)
	if h.MovesFloor {
		if a.floor, err = files.open(dir, cpufreq.Floor, h.Own.Min); err != nil {
			return nil, err
		}
	}
	switch {
	case spec.userspace:
		if a.ceiling, err = files.open(dir, cpufreq.SetSpeed, h.Own.Max); err != nil {
			return nil, err
		}
		if err = tree.Sub(dir).Write(cpufreq.Governor, viaUserspace); err == nil {
			err = a.ceiling.set(h.Own.Max)
		} else if errors.Is(err, unix.EINVAL) {
			// Only a write shows this, because the write makes the kernel load the module.
			err = fmt.Errorf("domain %d has no userspace governor; "+
				`run "modprobe cpufreq_userspace", or leave via=userspace out`, id)
		}
	case spec.name != nameBoost:
		a.ceiling, err = files.open(dir, cpufreq.Ceiling, h.Own.Max)
	}
	return a, err
}

func (a *actuator) taken() bool { return a.floor.taken() || a.ceiling.taken() }

// set writes what differs from the last request. It does not allocate unless it fails.
func (a *actuator) set(wish request) (clocks.Change, error) {
	a.asked = wish
	want := clocks.Range{Max: min(cmp.Or(wish.ceilingKHz, a.Own.Max), a.Own.Max)}
	want.Min = min(max(wish.floorKHz, a.Own.Min), want.Max)

	began := mono.Now()
	var err error
	// The floor must never be above the ceiling, even between two writes.
	if want.Min < a.written.Min {
		err = a.floor.set(want.Min)
	}
	if want.Max != a.written.Max {
		err = errors.Join(err, a.ceiling.set(want.Max))
	}
	if want.Min > a.written.Min {
		err = errors.Join(err, a.floor.set(want.Min))
	}
	inForce := want == a.written
	a.written = want
	if a.userspace {
		want.Min = want.Max
	}
	limit := recording.Limit{Domain: a.id, MinKHz: wish.minKHz, MaxKHz: wish.maxKHz, Written: mono.Now()}
	if wish.floorKHz != wish.minKHz {
		limit.FloorKHz = want.Min
	}
	if wish.ceilingKHz != wish.maxKHz {
		limit.CeilingKHz = want.Max
	}
	return clocks.Change{Limit: limit, Began: began, Effective: want, Synchronous: a.userspace || inForce}, err
}
