package probe

import (
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
	"github.com/cilium/ebpf/features"
	"github.com/cilium/ebpf/link"
	"github.com/cilium/ebpf/rlimit"
	"golang.org/x/sys/unix"

	"leadfoot/internal/goruntime/gobin"
	"leadfoot/recording"
	"leadfoot/sampler/metrics/internal/mdl"
	"leadfoot/sampler/metrics/internal/probeplan"
)

// Probes are one instance in one process.
type Probes struct {
	compiler compiler
	links    []link.Link
}

// Usable says why this machine or user cannot run metrics, or returns nil.
// devices is the kernel's folder of perf event sources.
func Usable(devices string) error {
	if _, err := os.Stat(devices + "/uprobe"); err != nil {
		return errors.New("metrics need uprobes, and this kernel has none, as on stock Raspberry Pi OS. " +
			"Boot Debian, Ubuntu or Fedora, or build the kernel with CONFIG_UPROBE_EVENTS=y; " +
			"--profile works without them")
	}
	if os.Geteuid() != 0 {
		return errors.New("metrics run as BPF, which needs root; use sudo")
	}
	return nil
}

// Insert places an instance's probes in a process that runs f. They do nothing
// until [Probes.Start]. The caller closes them.
func Insert(f *gobin.File, pid int, in *probeplan.Instance) (*Probes, error) {
	bias, err := f.Bias(pid)
	if err != nil {
		return nil, err
	}
	_ = rlimit.RemoveMemlock() // It matters only before Linux 5.11, and loading then says so.
	t, err := newTables(in)
	if err != nil {
		return nil, explain(err)
	}
	p := &Probes{compiler: compiler{tables: t, instance: in, abi: abis[f.Arch], bias: bias}}
	if err := p.install(f, pid); err != nil {
		return nil, errors.Join(explain(err), p.Close())
	}
	return p, nil
}

func (p *Probes) install(f *gobin.File, pid int) error {
	if err := p.runInitial(); err != nil {
		return err
	}
	if err := p.followThreads(); err != nil {
		return err
	}
	return p.attachPoints(f, pid)
}

// explain keeps the verifier's log from users.
func explain(err error) error {
	_, rejected := errors.AsType[*ebpf.VerifierError](err)
	switch {
	case errors.Is(err, unix.EPERM):
		return errors.New("the kernel refuses BPF; " +
			"use sudo, give the container CAP_SYS_ADMIN, or lift the kernel's lockdown")
	case rejected, errors.Is(err, unix.E2BIG):
		return errors.New("the kernel refused its snippets as too large or too new; " +
			"split them over several metrics, and use Linux 5.5 or later")
	case errors.Is(err, ebpf.ErrNotSupported), errors.Is(err, unix.ENOSYS):
		return fmt.Errorf("%w; it takes Linux 5.5 or later with CONFIG_BPF_SYSCALL and CONFIG_BPF_EVENTS", err)
	}
	return err
}

// withProgram loads code for as long as use runs; a link keeps it after that.
func withProgram(
	kind ebpf.ProgramType, attach ebpf.AttachType, code asm.Instructions, use func(*ebpf.Program) error,
) error {
	// The kernel offers the helper that reads user memory only under this licence.
	program, err := ebpf.NewProgram(&ebpf.ProgramSpec{
		Name: objectName, Type: kind, AttachType: attach, Instructions: code, License: "Dual MIT/GPL",
	})
	if err != nil {
		return err
	}
	return errors.Join(use(program), program.Close())
}

func (p *Probes) keep(l link.Link, err error) error {
	if err == nil {
		p.links = append(p.links, l)
	}
	return err
}

// runInitial runs as a socket filter, the one kind of program that every kernel
// will run on request. It does not look at its packet.
func (p *Probes) runInitial() error {
	if len(p.compiler.instance.Initial) == 0 {
		return nil
	}
	return withProgram(ebpf.SocketFilter, ebpf.AttachNone, p.compiler.compileInitial(),
		func(program *ebpf.Program) error {
			const ethernetHeader = 14
			_, err := program.Run(&ebpf.RunOptions{Data: make([]byte, ethernetHeader)})
			return err
		})
}

func (p *Probes) followThreads() error {
	if p.compiler.threads == nil {
		return nil
	}
	return withProgram(ebpf.RawTracepoint, ebpf.AttachNone, p.compiler.compileSwitch(),
		func(program *ebpf.Program) error {
			return p.keep(link.AttachRawTracepoint(link.RawTracepointOptions{Name: "sched_switch", Program: program}))
		})
}

// inBulk reports whether one link can carry many probes, which then come out
// together and not at tens of milliseconds each. Before Linux 6.10 such a link
// saw only a process's first thread.
var inBulk = sync.OnceValue(func() bool {
	version, err := features.LinuxVersionCode()
	return err == nil && version >= 6<<16|10<<8 && features.HaveBPFLinkUprobeMulti() == nil
})

// attachPoints loads one program for all the points that have the same steps.
func (p *Probes) attachPoints(f *gobin.File, pid int) error {
	executable, err := link.OpenExecutable(f.Path())
	if err != nil {
		return err
	}
	var distinct []probeplan.Point
	offsets := map[string][]uint64{}
	likeness := func(point probeplan.Point) string { return fmt.Sprint(point.Emulated, point.Steps) }
	for _, point := range p.compiler.instance.Points {
		offset, ok := f.Offset(point.Addr)
		if !ok {
			return fmt.Errorf("%s lies outside the executable's file", point.Where)
		}
		like := likeness(point)
		if offsets[like] == nil {
			distinct = append(distinct, point)
		}
		offsets[like] = append(offsets[like], offset)
	}
	for _, point := range distinct {
		if err := p.attach(executable, pid, p.compiler.compilePoint(point), offsets[likeness(point)]); err != nil {
			return fmt.Errorf("probing %s: %w", point.Where, err)
		}
	}
	return nil
}

func (p *Probes) attach(executable *link.Executable, pid int, code asm.Instructions, offsets []uint64) error {
	if inBulk() {
		return withProgram(ebpf.Kprobe, ebpf.AttachTraceUprobeMulti, code, func(program *ebpf.Program) error {
			return p.keep(executable.UprobeMulti(nil, program,
				&link.UprobeMultiOptions{Addresses: offsets, PID: uint32(pid)}))
		})
	}
	return withProgram(ebpf.Kprobe, ebpf.AttachNone, code, func(program *ebpf.Program) error {
		for _, offset := range offsets {
			if err := p.keep(executable.Uprobe(objectName, program,
				&link.UprobeOptions{Address: offset, PID: pid})); err != nil {
				return err
			}
		}
		return nil
	})
}

// Start lets the probes act.
func (p *Probes) Start() error { return p.compiler.running.Put(uint32(0), uint32(1)) }

// Read returns the totals so far. A wall timer's time is in them once it stops.
func (p *Probes) Read() (Totals, error) { return p.compiler.read() }

// Stop ends the probes' work and returns the last totals, in which wall timers
// that are still on count up to the given instant.
func (p *Probes) Stop(now recording.Time) (Totals, error) {
	if err := p.compiler.running.Put(uint32(0), uint32(0)); err != nil {
		return Totals{}, err
	}
	totals, err := p.Read()
	if err != nil || p.compiler.instance.Kind != mdl.WallTimer {
		return totals, err
	}
	rest, err := p.compiler.unfinished(now)
	totals.Value += rest
	return totals, err
}

// Close takes the probes out, which restores the process's code. Each link waits
// for the kernel, so several close at a time.
func (p *Probes) Close() error {
	const atOnce = 32
	errs := make([]error, atOnce)
	var closing sync.WaitGroup
	for first := range min(atOnce, len(p.links)) {
		closing.Go(func() {
			for i := first; i < len(p.links); i += atOnce {
				errs[first] = errors.Join(errs[first], p.links[i].Close())
			}
		})
	}
	closing.Wait()
	return errors.Join(errors.Join(errs...), p.compiler.close())
}
