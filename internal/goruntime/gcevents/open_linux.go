package gcevents

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"leadfoot/internal/goruntime/gcstate"
	"leadfoot/internal/goruntime/gobin"
	"leadfoot/internal/goruntime/trigger"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/proc"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// ErrNotGo says that the target does not run a Go program.
var ErrNotGo = gobin.ErrNotGo

// ErrNoExactSource says that only gctrace could show a program's cycles.
var ErrNoExactSource = errors.New("its collections cannot be observed from outside")

const (
	auto    = "auto"
	gctrace = "gctrace"
)

// exact lists the sources that give the runtime's own stamps, best first.
var exact = []string{trigger.EBPF, trigger.Watch, trigger.Poll}

// A Target is a process. Held says that it has not yet run an instruction.
type Target struct {
	PID  int
	Held bool
}

// Options says how to observe.
type Options struct {
	// Source is "ebpf", "watch", "poll" or "gctrace". Empty or "auto" takes the
	// first of these that works.
	Source string
	// GCTrace says that the program prints gctrace lines, which the caller passes to
	// [Source.Line]. Without it "auto" does not take gctrace, and gives [ErrNoExactSource].
	GCTrace bool
	// Wrapped says that the program shares its standard error with a process that
	// started it.
	Wrapped bool
	// FromStart counts the cycles that a running process has had so far as missed.
	FromStart bool
	// QuickStart keeps "auto" from taking ebpf, whose set-up would slow a command
	// that starts many short processes.
	QuickStart bool
	// Edges says that a governor will need edges, which rules out gctrace.
	Edges bool
	// Workers adds the edges of dedicated mark workers, which takes ebpf.
	Workers bool
	// SpareBreakpoints leaves two hardware breakpoints free, for sampling allocations.
	SpareBreakpoints bool
}

// Validate reports options that cannot work with any program.
func (o Options) Validate() error {
	switch name := cmp.Or(o.Source, auto); {
	case name != auto && name != gctrace && !slices.Contains(exact, name):
		return fmt.Errorf("unknown event source %q; use auto, ebpf, watch, poll or gctrace", name)
	case o.Workers && name != auto && name != trigger.EBPF:
		return fmt.Errorf("the event source %s cannot tell which thread is a mark worker; use ebpf", name)
	case o.Edges && name == gctrace:
		return errors.New("gctrace reports a cycle only after its end, too late to govern it; use ebpf, watch or poll")
	}
	return nil
}

// Open starts observing a process. Of one that is already running it reports the
// cycles that start from now on. A source asked for by name that does not work
// is an error. The caller stops the source.
func Open(t Target, o Options, sink recording.Sink) (*Source, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	o.Source, o.Edges = cmp.Or(o.Source, auto), o.Edges || o.Workers
	s := &Source{options: o, about: recording.Program{PID: t.PID}, sink: sink, writer: writer{sink: sink}}
	file, err := gobin.OpenProcess(t.PID)
	layoutErr, unknown := errors.AsType[*gobin.LayoutError](err)
	switch {
	case unknown:
		s.about.GoVersion, s.about.Arch = layoutErr.GoVersion, layoutErr.Arch
	case err != nil:
		return nil, explainTarget(t.PID, err)
	default:
		// Only read, so closing it cannot lose anything.
		defer func() { _ = file.Close() }()
		s.about.GoVersion, s.about.Arch, s.about.Digest = file.GoVersion, file.Arch, file.Digest()
		err = s.openMemory(t, file)
		unknown = errors.Is(err, gcstate.ErrUnverified)
	}
	if err := s.choose(file, err); err != nil {
		return nil, errors.Join(err, s.release())
	}
	if unknown && o.Source == auto {
		sink.Write(warning.UnverifiedRuntime.With(
			fmt.Sprintf("%v. Cycles come from gctrace, and are good to about 1 ms. "+
				"Build the program with Go 1.19 to 1.27, or update Leadfoot.", err)))
	}
	if o.GCTrace {
		s.joinLines()
	}
	if err := s.start(t); err != nil {
		return nil, errors.Join(err, s.release())
	}
	return s, nil
}

func explainTarget(pid int, err error) error {
	switch {
	case errors.Is(err, ErrNotGo):
		return fmt.Errorf("process %d runs %s, which is %w", pid, proc.Process(pid).Program(), ErrNotGo)
	case errors.Is(err, os.ErrPermission):
		return fmt.Errorf("process %d is another user's or has made itself undumpable; use sudo: %w",
			pid, os.ErrPermission)
	case errors.Is(err, os.ErrNotExist):
		return fmt.Errorf("no program runs as process %d; check the id with ps: %w", pid, os.ErrProcessDone)
	}
	return fmt.Errorf("reading the program of process %d: %w", pid, err)
}

// openMemory finds the collector's variables and checks that they hold what a
// collector's could.
func (s *Source) openMemory(t Target, file *gobin.File) error {
	layout, err := layoutOf(file)
	if err != nil {
		return err
	}
	bias, err := file.Bias(t.PID)
	if err != nil {
		return explainTarget(t.PID, err)
	}
	memory, err := gcstate.OpenMemory(gcstate.Process{
		PID: t.PID, Layout: layout, Bias: bias, Ahead: gcstate.ClockAhead(t.PID),
	})
	if err != nil {
		return err
	}
	if same, _ := file.RunBy(t.PID); !same {
		err = fmt.Errorf("process %d ended or ran another program meanwhile: %w", t.PID, os.ErrProcessDone)
	} else if err = memory.Read(&s.snapshot); err != nil {
		err = fmt.Errorf("reading the memory of process %d: %w", t.PID, err)
	} else if !plausible(&s.snapshot) {
		err = fmt.Errorf("%w: its time stamps are not those of this machine's clock", gcstate.ErrUnverified)
	}
	if err != nil {
		return errors.Join(err, memory.Close())
	}
	s.memory, s.writer.layout = memory, layout
	return nil
}

func plausible(s *gcstate.Snapshot) bool {
	latest := mono.Now().Add(clockSlack)
	hasCollected := s.Procs > 0 && s.Stamps[gcstate.SweepTermination] != 0
	return slices.Max(s.Stamps[:]) <= latest && (s.Cycles == 0 || hasCollected)
}

// choose opens the best source allowed. unreadable is why the program's memory
// cannot be read, which rules out all but gctrace.
func (s *Source) choose(file *gobin.File, unreadable error) error {
	o := s.options
	candidates := exact
	switch {
	case o.Source == gctrace:
		s.about.Events = gctrace
		return nil
	case o.Source != auto:
		candidates = []string{o.Source}
	case o.Workers:
		candidates = []string{trigger.EBPF}
	case o.QuickStart:
		candidates = []string{trigger.Watch, trigger.Poll}
	}
	var reasons []string
	err := unreadable
	if err != nil {
		reasons = []string{fmt.Sprintf("not ebpf, watch or poll (%v)", err)}
	}
	for i := 0; unreadable == nil && i < len(candidates); i++ {
		if s.feed, err = s.openFeed(candidates[i], file); err == nil {
			s.about.Events = candidates[i]
			break
		}
		reasons = append(reasons, fmt.Sprintf("not %s (%v)", candidates[i], err))
	}
	s.about.EventsNote = strings.ReplaceAll(strings.Join(reasons, ", "), "\n", "; ")
	switch {
	case err == nil:
	case o.Source != auto:
		return &refusal{source: o.Source, cause: err}
	case o.Workers:
		return fmt.Errorf("only the event source ebpf can tell which thread is a mark worker: %w", err)
	case o.Edges:
		return fmt.Errorf("no event source that can drive a governor works here: %w", err)
	case !o.GCTrace:
		return fmt.Errorf("%w: %w", ErrNoExactSource, err)
	default:
		s.about.Events = gctrace
	}
	return nil
}

func (s *Source) openFeed(name string, file *gobin.File) (feed, error) {
	switch name {
	case trigger.EBPF:
		return openBPF(s, file)
	case trigger.Watch:
		return openWatch(s, file)
	}
	return &pollFeed{}, nil
}

// A refusal says why a source that was asked for by name does not work.
type refusal struct {
	source string
	cause  error
}

func (r *refusal) Error() string {
	return fmt.Sprintf("the event source %s does not work here: %v (--events auto takes the best that does)",
		r.source, r.cause)
}

func (r *refusal) Unwrap() error { return r.cause }
