package run

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"leadfoot/boards"
	"leadfoot/governor"
	"leadfoot/harness/internal/run/launch"
	"leadfoot/harness/internal/sim"
	"leadfoot/internal/caller"
	"leadfoot/internal/linux/mono"
	"leadfoot/recording"
	"leadfoot/sampler/gc"
	"leadfoot/sampler/meter"
	"leadfoot/sampler/metrics"
)

// A Trial is what a run needs in addition when it is one of an experiment's. Such
// a run has no terminal and leaves no process behind. It starts the governor's
// process under every policy, so that a baseline bears the same cost as the others.
type Trial struct {
	// Marks is handed the sink of the observers before the program starts, so that
	// the caller can mark what it does on the run's clock.
	Marks func(recording.Sink)
	// Replays are further recordings of the same run on a simulated board.
	Replays []Replay
	// Dir, unless empty, is the folder in which the command runs. Its path must then be absolute.
	Dir string
	// Exited, if not nil, is called after the program has ended, while the sink still takes marks.
	Exited func() error
}

// A Replay is a run as the simulated board plays it under another assumption.
type Replay struct {
	// CollectorWait is the share of the collector's time that waits on memory.
	CollectorWait float64
	Output        io.Writer
}

const (
	simPrefix    = "sim:"
	defaultModel = "pi4"
	noMeter      = "none"
)

// A Setup is options that were found to make sense, and what follows from them.
type Setup struct {
	Options
	Machine *boards.Board
	Spec    governor.Spec
	// Model names the simulated board, and is empty for the real one.
	Model string
}

// Prepare reports what would keep [Run] from starting, as far as that can be told
// without starting anything or touching a device.
func Prepare(o Options) (p Setup, err error) {
	o.Events, o.Policy = cmp.Or(o.Events, "auto"), cmp.Or(o.Policy, "stock")
	p.Options = o
	if p.Spec, err = governor.Parse(o.Policy); err != nil {
		return p, err
	}
	for _, step := range []func() error{p.findProcesses, p.checkEvents, p.checkTarget, p.chooseBoard} {
		if err := step(); err != nil {
			return p, err
		}
	}
	if o.Metrics != nil {
		if err := metrics.Usable(); err != nil {
			return p, err
		}
	}
	if err := p.checkGovernor(); err != nil {
		return p, err
	}
	return p, p.checkPolicy(o.Events)
}

// checkGovernor leaves the name to a simulated board, which has checked it.
func (p *Setup) checkGovernor() error {
	if err := p.Spec.CheckUnder(p.Governor); err != nil || p.Governor == "" || p.Model != "" {
		return err
	}
	return governor.CheckSwitch(p.Root, p.Governor, p.Machine.Describe().Domains)
}

func (p *Setup) checkPolicy(events string) error {
	return p.Spec.Check(p.Machine.Describe(), events)
}

// usesGCTrace reports whether the user has let us change GODEBUG and standard error.
func (o Options) usesGCTrace() bool { return o.WithGCTrace || o.Events == "gctrace" }

func (p *Setup) checkEvents() error {
	switch {
	case !slices.Contains(gc.Sources(), p.Events):
		return fmt.Errorf("there is no event source %q; choose from %s", p.Events, strings.Join(gc.Sources(), ", "))
	case p.usesGCTrace() && p.NoGCTrace:
		return errors.New("--no-gctrace contradicts --events gctrace and --with-gctrace; drop one")
	case p.usesGCTrace() && p.PID != 0:
		return errors.New("gctrace cannot be turned on in a running process; " +
			"use --events auto, or read its log with \"leadfoot import\"")
	}
	return nil
}

func (p *Setup) checkTarget() error {
	switch {
	case p.PID != 0 && len(p.Command) > 0:
		return errors.New("give a command or --pid, not both")
	case p.Duration < 0 || p.Idle < 0:
		return errors.New("--duration and --idle cannot be negative")
	case p.SyncPattern && (p.PID != 0 || p.Meter != noMeter):
		return errors.New("--sync-pattern is for a command whose power is logged elsewhere; use it with --meter none")
	case p.PID != 0:
		return nil
	case len(p.Command) == 0:
		return errors.New("there is nothing to measure; give a command, as in \"leadfoot run -- ./app\", or --pid")
	case p.Duration != 0:
		return errors.New("--duration goes with --pid; a command is measured until it exits")
	}
	_, err := launch.Find(p.Command[0])
	return err
}

func (p *Setup) chooseBoard() (err error) {
	if p.Board == "" && p.Meter == "" && p.Root == "" && !boards.HasDeviceTree("") {
		p.Board = simPrefix + defaultModel
	}
	if model, simulated := strings.CutPrefix(p.Board, simPrefix); simulated {
		return p.chooseModel(model)
	}
	if p.Root != "" {
		if info, err := caller.Tree(p.Root).Stat(p.Root); err != nil || !info.IsDir() {
			return fmt.Errorf("--root %s is not a folder; name the one that holds sys and proc", p.Root)
		}
	}
	if p.Board == "" {
		p.Machine, err = boards.Detect(p.Root)
	} else if p.Machine, err = boards.Lookup(p.Board); err == nil {
		p.Machine, err = p.Machine.On(p.Root)
	}
	if err != nil {
		return err
	}
	return p.chooseMeter()
}

// chooseMeter falls back on the meter that the board itself has.
func (p *Setup) chooseMeter() error {
	switch p.Meter = cmp.Or(p.Meter, p.Machine.Profile().Meter); p.Meter {
	case noMeter:
		return nil
	case "":
		return fmt.Errorf(`no meter is named, and a real board is never simulated unasked. Choose one of:
  --meter %-26s a meter that you connected; "leadfoot doctor" checks it
  --meter none                       record and govern, without energy
  --board sim:pi4                    simulate the energy`, p.Machine.ExampleMeter())
	}
	_, err := meter.Inspect(p.Meter)
	return err
}

func (p *Setup) chooseModel(name string) (err error) {
	if p.Meter != "" {
		return fmt.Errorf("%s has a simulated meter of its own, and --meter %s names another; drop one",
			p.Board, p.Meter)
	}
	if _, err = p.simulate(mono.Now(), nil); err != nil {
		return err
	}
	p.Model, _, _ = strings.Cut(name, ",")
	p.Machine, err = sim.Lookup(p.Model)
	return err
}
