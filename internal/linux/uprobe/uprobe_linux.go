// Package uprobe runs BPF programs at instructions of one process. Make the maps
// and attach the programs inside [Load], and close the [Links] to take them out.
package uprobe

import (
	"errors"
	"fmt"
	"io/fs"
	"sync"

	"github.com/cilium/ebpf"
	"github.com/cilium/ebpf/asm"
	"github.com/cilium/ebpf/features"
	"github.com/cilium/ebpf/link"
	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/proc"
)

// Name is that of our maps and programs in the kernel's lists.
const Name = "leadfoot"

// Load calls f, which makes BPF objects, and explains a refusal of the kernel's.
func Load(f func() error) error {
	// Before Linux 5.11 they count as locked memory. No child must inherit the raised limit.
	var limit unix.Rlimit
	unlimited := unix.Rlimit{Cur: unix.RLIM_INFINITY, Max: unix.RLIM_INFINITY}
	if unix.Getrlimit(unix.RLIMIT_MEMLOCK, &limit) == nil && unix.Setrlimit(unix.RLIMIT_MEMLOCK, &unlimited) == nil {
		defer unix.Setrlimit(unix.RLIMIT_MEMLOCK, &limit) //nolint:errcheck // Lowering a limit cannot fail.
	}
	switch err := f(); {
	case isRefusal(err) && unix.Geteuid() != 0:
		return errors.New("BPF needs root; use sudo")
	case isRefusal(err) && proc.IsLimitedRoot():
		return errors.New("BPF probes need CAP_SYS_ADMIN, which root lacks here; give it to the container")
	case isRefusal(err):
		return errors.New("BPF is refused even to root; lift the kernel's lockdown, or the sandbox's rule against it")
	case errors.Is(err, ebpf.ErrNotSupported), errors.Is(err, unix.ENOSYS):
		return fmt.Errorf("%w; it takes Linux 5.8 or later with CONFIG_BPF_SYSCALL and CONFIG_BPF_EVENTS", err)
	default:
		return err
	}
}

// isRefusal reports whether an error is about our privileges. BPF says so with EPERM, and a
// uprobe with EACCES. The verifier gives EACCES too, and so does a file that cannot be read.
func isRefusal(err error) bool {
	_, rejected := errors.AsType[*ebpf.VerifierError](err)
	_, aboutFile := errors.AsType[*fs.PathError](err)
	return errors.Is(err, unix.EPERM) || errors.Is(err, unix.EACCES) && !rejected && !aboutFile
}

// WithProgram loads code for as long as use runs. A link keeps it after that.
func WithProgram(spec ebpf.ProgramSpec, use func(*ebpf.Program) error) error {
	// The kernel offers the helper that reads user memory only under this licence.
	spec.Name, spec.License = Name, "Dual MIT/GPL"
	program, err := ebpf.NewProgram(&spec)
	if err != nil {
		return err
	}
	return errors.Join(use(program), program.Close())
}

// Links are the places at which programs are attached. The zero value has none.
type Links struct{ all []link.Link }

// Keep takes over a link, unless err says that there is none. It returns err.
func (l *Links) Keep(made link.Link, err error) error {
	if err == nil {
		l.all = append(l.all, made)
	}
	return err
}

// inBulk reports whether one link can carry many probes, which then come out
// together and not at tens of milliseconds each. Before Linux 6.10 such a link
// saw only a process's first thread.
var inBulk = sync.OnceValue(func() bool {
	version, err := features.LinuxVersionCode()
	return err == nil && version >= 6<<16|10<<8 && features.HaveBPFLinkUprobeMulti() == nil
})

// Attach runs code whenever the process reaches one of the offsets in its executable.
func (l *Links) Attach(path string, pid int, code asm.Instructions, offsets ...uint64) error {
	executable, err := link.OpenExecutable(path)
	if err != nil {
		return err
	}
	spec := ebpf.ProgramSpec{Type: ebpf.Kprobe, Instructions: code}
	if inBulk() {
		spec.AttachType = ebpf.AttachTraceUprobeMulti
	}
	return WithProgram(spec, func(program *ebpf.Program) (err error) {
		if inBulk() {
			options := link.UprobeMultiOptions{Addresses: offsets, PID: uint32(pid)}
			return l.Keep(executable.UprobeMulti(nil, program, &options))
		}
		for i := 0; i < len(offsets) && err == nil; i++ {
			err = l.Keep(executable.Uprobe(Name, program, &link.UprobeOptions{Address: offsets[i], PID: pid}))
		}
		return err
	})
}

// Close takes the programs out, which restores the process's code. Each link waits
// for the kernel, so several close at a time.
func (l *Links) Close() error {
	const atOnce = 32
	errs := make([]error, atOnce)
	var closing sync.WaitGroup
	for first := range min(atOnce, len(l.all)) {
		closing.Go(func() {
			for i := first; i < len(l.all); i += atOnce {
				errs[first] = errors.Join(errs[first], l.all[i].Close())
			}
		})
	}
	closing.Wait()
	return errors.Join(errs...)
}
