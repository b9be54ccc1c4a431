package probe

import (
	"errors"
	"fmt"
	"os"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/link"
	"golang.org/x/sys/unix"

	"leadfoot/internal/goruntime/gobin"
	"leadfoot/internal/linux/uprobe"
	"leadfoot/recording"
	"leadfoot/sampler/metrics/internal/mdl"
	"leadfoot/sampler/metrics/internal/probeplan"
)

// Probes are one instance in one process.
type Probes struct {
	compiler compiler
	links    uprobe.Links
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
	p := &Probes{compiler: compiler{instance: in, abi: abis[f.Arch], bias: bias}}
	err = uprobe.Load(func() error { return p.install(f, pid) })
	// The verifier's log is of no use to users.
	if _, rejected := errors.AsType[*ebpf.VerifierError](err); rejected || errors.Is(err, unix.E2BIG) {
		err = errors.New("the kernel refused its snippets as too large or too new; " +
			"split them over several metrics, and use Linux 5.5 or later")
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *Probes) install(f *gobin.File, pid int) (err error) {
	if p.compiler.tables, err = newTables(p.compiler.instance); err != nil {
		return err
	}
	if err := p.runInitial(); err != nil {
		return err
	}
	if err := p.followThreads(); err != nil {
		return err
	}
	return p.attachPoints(f, pid)
}

// runInitial runs as a socket filter, the one kind of program that every kernel
// will run on request. It does not look at its packet.
func (p *Probes) runInitial() error {
	if len(p.compiler.instance.Initial) == 0 {
		return nil
	}
	return uprobe.WithProgram(ebpf.ProgramSpec{Type: ebpf.SocketFilter, Instructions: p.compiler.compileInitial()},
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
	return uprobe.WithProgram(ebpf.ProgramSpec{Type: ebpf.RawTracepoint, Instructions: p.compiler.compileSwitch()},
		func(program *ebpf.Program) error {
			return p.links.Keep(link.AttachRawTracepoint(link.RawTracepointOptions{
				Name: "sched_switch", Program: program,
			}))
		})
}

// attachPoints loads one program for all the points that have the same steps.
func (p *Probes) attachPoints(f *gobin.File, pid int) error {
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
		if err := p.links.Attach(f.Path(), pid, p.compiler.compilePoint(point),
			offsets[likeness(point)]...); err != nil {
			return fmt.Errorf("probing %s: %w", point.Where, err)
		}
	}
	return nil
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

// Close takes the probes out.
func (p *Probes) Close() error { return errors.Join(p.links.Close(), p.compiler.close()) }
