//go:build linux

package gcprobe

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
	"github.com/cilium/ebpf/link"
	"golang.org/x/sys/unix"

	"leadfoot/internal/goruntime/gcstate"
	"leadfoot/internal/goruntime/gobin"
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
	links                    []link.Link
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
	// Before Linux 5.11 BPF objects count as locked memory.
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit) == nil &&
		unix.Setrlimit(unix.RLIMIT_MEMLOCK, &unix.Rlimit{Cur: unix.RLIM_INFINITY, Max: unix.RLIM_INFINITY}) == nil {
		defer func() { _ = unix.Setrlimit(unix.RLIMIT_MEMLOCK, &limit) }() // Lowering a limit cannot fail.
	}
	u := &Uprobes{}
	err := u.makeMaps(w)
	if err == nil {
		err = u.place(f, process, w)
	}
	if err != nil {
		return nil, errors.Join(explain(err, f), u.Close())
	}
	return u, nil
}

func explain(err error, f *gobin.File) error {
	var verifier *ebpf.VerifierError
	switch {
	case errors.Is(err, os.ErrPermission) && !errors.As(err, &verifier) && os.Geteuid() != 0:
		return errors.New("BPF needs root; use sudo")
	case errors.Is(err, unix.EPERM):
		return errors.New("BPF is refused even to root; " +
			"give the container CAP_SYS_ADMIN, or lift the kernel's lockdown")
	case errors.Is(err, unix.EOPNOTSUPP) && f.PtrSize == 4:
		return errors.New("a 64-bit kernel cannot put uprobes in a 32-bit program; build it with GOARCH=arm64")
	case errors.Is(err, ebpf.ErrNotSupported), errors.Is(err, unix.ENOSYS):
		return fmt.Errorf("%w; it takes Linux 5.8 or later with CONFIG_BPF_SYSCALL and CONFIG_BPF_EVENTS", err)
	}
	return err
}

func (u *Uprobes) makeMaps(w Wanted) (err error) {
	ring := &ebpf.MapSpec{Name: "leadfoot_gc", Type: ebpf.RingBuf, MaxEntries: ringBytes}
	if u.records, err = ebpf.NewMap(ring); err != nil {
		return err
	}
	if w.Edges {
		if u.edges, err = ebpf.NewMap(ring); err != nil {
			return err
		}
	}
	if u.reported, err = ebpf.NewMap(&ebpf.MapSpec{
		Name: "leadfoot_gc", Type: ebpf.Array, KeySize: 4, ValueSize: 4, MaxEntries: 1,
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
	executable, err := link.OpenExecutable(f.Path())
	if err != nil {
		return err
	}
	// The kernel offers the helper that reads user memory only under this licence.
	program, err := ebpf.NewProgram(&ebpf.ProgramSpec{
		Name: "leadfoot_gc", Type: ebpf.Kprobe, Instructions: code, License: "Dual MIT/GPL",
	})
	if err != nil {
		return err
	}
	offset, _ := f.Offset(site)
	probe, err := executable.Uprobe("leadfoot_gc", program, &link.UprobeOptions{Address: offset, PID: pid})
	if err == nil {
		u.links = append(u.links, probe)
	}
	return errors.Join(err, program.Close())
}

// EdgesFD returns the descriptor of the governor's ring, which u still owns.
func (u *Uprobes) EdgesFD() int { return u.edges.FD() }

// Close removes the probes. Each removal waits out a grace period in the
// kernel, so they run side by side.
func (u *Uprobes) Close() error {
	errs := make([]error, len(u.links))
	var removals sync.WaitGroup
	for i, probe := range u.links {
		removals.Go(func() { errs[i] = probe.Close() })
	}
	removals.Wait()
	if u.Records != nil {
		errs = append(errs, u.Records.Close())
	}
	return errors.Join(append(errs, u.records.Close(), u.edges.Close(), u.reported.Close())...)
}
