//go:build linux

package gcprobe

import (
	"errors"
	"fmt"
	"os"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
	"golang.org/x/sys/unix"

	"leadfoot/internal/goruntime/gcstate"
	"leadfoot/internal/goruntime/gobin"
	"leadfoot/internal/linux/uprobe"
	"leadfoot/recording"
)

// Wanted says what to report beyond the end of each cycle and of its sweep.
type Wanted struct {
	// Edges adds a second ring for a governor, which also gets CycleStart.
	Edges bool
	// Workers adds the turns of dedicated mark workers to that ring.
	Workers bool
}

// Uprobes are the probes on one process.
type Uprobes struct {
	// Records has a CycleEnd for each cycle, and a SweepEnd if Sweeps is set.
	Records *Ring
	Sweeps  bool

	records, edges, reported *ebpf.Map
	links                    uprobe.Links
}

// workerEdges tell a dedicated worker by a second argument: its mode when it
// stops, and the flags of its first drain (until preempted, flush credit).
var workerEdges = []struct {
	kind     recording.EdgeKind
	function string
	argument int32
}{
	{recording.WorkerStop, "runtime.(*gcControllerState).markWorkerStop", 1},
	{recording.WorkerStart, "runtime.gcDrain", 3},
}

// Attach places the probes in a process that runs f. The caller closes them.
func Attach(f *gobin.File, process gcstate.Process, w Wanted) (*Uprobes, error) {
	if _, err := os.Stat("/sys/bus/event_source/devices/uprobe"); err != nil {
		return nil, errors.New("this kernel has no uprobes; it takes one built with CONFIG_UPROBE_EVENTS")
	}
	u := &Uprobes{}
	err := uprobe.Load(func() error {
		if err := u.makeMaps(w); err != nil {
			return err
		}
		return u.place(f, process, w)
	})
	if errors.Is(err, unix.EOPNOTSUPP) && f.PtrSize == 4 {
		err = errors.New("a 64-bit kernel cannot put uprobes in a 32-bit program; build it with GOARCH=arm64")
	}
	if err != nil {
		return nil, errors.Join(err, u.Close())
	}
	return u, nil
}

func (u *Uprobes) makeMaps(w Wanted) (err error) {
	ring := &ebpf.MapSpec{Name: uprobe.Name, Type: ebpf.RingBuf, MaxEntries: ringBytes}
	if u.records, err = ebpf.NewMap(ring); err != nil {
		return err
	}
	if w.Edges {
		if u.edges, err = ebpf.NewMap(ring); err != nil {
			return err
		}
	}
	if u.reported, err = ebpf.NewMap(&ebpf.MapSpec{
		Name: uprobe.Name, Type: ebpf.Array, KeySize: 4, ValueSize: 4, MaxEntries: 1,
	}); err != nil {
		return err
	}
	fd, err := unix.FcntlInt(uintptr(u.records.FD()), unix.F_DUPFD_CLOEXEC, 0)
	if err == nil {
		u.Records, err = AdoptRing(fd)
	}
	return err
}

func (u *Uprobes) place(f *gobin.File, process gcstate.Process, w Wanted) error {
	enter := func(function string, code asm.Instructions) error {
		fn, ok := f.Func(function)
		if !ok {
			return fmt.Errorf("this Go runtime has no function %s to probe", function)
		}
		site, err := f.ProbeSite(fn)
		if err != nil {
			return err
		}
		return u.attach(f, process.PID, site, code)
	}
	// Ends come before starts, so that no start goes without its end.
	if err := enter(gcstate.EndFunc(f), cycleEnd(process, u.reported).finish(u.edges, u.records)); err != nil {
		return err
	}
	if site := gcstate.SweepSite(f); site != 0 {
		if err := u.attach(f, process.PID, site, sweepEnd(process).finish(u.edges, u.records)); err != nil {
			return err
		}
		u.Sweeps = true
	}
	if !w.Edges {
		return nil
	}
	if w.Workers {
		for _, edge := range workerEdges {
			p, err := worker(process, f.Arch, edge.kind, edge.argument)
			if err == nil {
				err = enter(edge.function, p.finish(u.edges, nil))
			}
			if err != nil {
				return err
			}
		}
	}
	// gcStart itself is also entered by those who lose the race to start a cycle.
	return enter("runtime.gcBgMarkStartWorkers", cycleStart(process).finish(u.edges, nil))
}

func (u *Uprobes) attach(f *gobin.File, pid int, site uint64, code asm.Instructions) error {
	offset, _ := f.Offset(site)
	return u.links.Attach(f.Path(), pid, code, offset)
}

// EdgesFD returns the descriptor of the governor's ring, which u still owns.
func (u *Uprobes) EdgesFD() int { return u.edges.FD() }

// Close removes the probes.
func (u *Uprobes) Close() error {
	err := u.links.Close()
	if u.Records != nil {
		err = errors.Join(err, u.Records.Close())
	}
	return errors.Join(err, u.records.Close(), u.edges.Close(), u.reported.Close())
}
