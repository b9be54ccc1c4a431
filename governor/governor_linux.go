package governor

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"leadfoot/boards"
	"leadfoot/governor/internal/clocks"
	"leadfoot/governor/internal/cpufreq"
	"leadfoot/governor/internal/undo"
	"leadfoot/internal/linux/journal"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/steering"
	"leadfoot/internal/runtimes/edges"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// Options says what to govern, and how.
type Options struct {
	// Root is where sys and run are looked up. Empty is "/".
	Root string
	Spec Spec
	// Seed drives the random policy.
	Seed uint64
	// Switch is the run's, if it has chosen the kernel's governor.
	Switch *Switch
}

// A Governor runs a policy on the real board, in a process of its own. Either
// process puts the board back if the other dies. Its methods may be called from
// any goroutine.
type Governor struct {
	tree   cpufreq.Tree
	seed   uint64
	sink   recording.Sink
	policy *Policy
	log    *changeLog
	clocks *clocks.Recorder

	switched *Switch
	prepared recording.Time

	// These are unset for stock.
	lock    *os.File
	found   []foundDomain
	journal *journal.Journal

	mu      sync.Mutex
	stopped bool
	child   *child
	// ended gives the outcome once the child is gone and the board is back.
	ended chan outcome
	cpu   time.Duration
	err   error
}

type outcome struct {
	warnings []recording.Warning
	err      error
}

// Prepare undoes what a killed run left behind, names whatever would keep the
// policy from working, and takes the board's lock. It changes nothing else, and
// stock needs neither privileges nor cpufreq. From then until [Governor.Stop],
// which the caller must call, frequencies and limits are written to sink.
func Prepare(o Options, sink recording.Sink) (*Governor, error) {
	tree, err := openTree(o.Root)
	if err != nil {
		return nil, err
	}
	g := &Governor{tree: tree, seed: o.Seed, sink: sink, switched: o.Switch, prepared: mono.Now(),
		journal: undo.Journal(tree)}
	if o.Switch != nil && o.Switch.restored {
		o.Switch.restored = false
		g.warnRestored()
	}
	if o.Spec.Name() == nameStock {
		err = g.prepareToObserve()
	} else {
		err = g.prepareToGovern(o.Spec)
	}
	if err == nil {
		g.log, err = openChangeLog()
	}
	if err != nil {
		return nil, errors.Join(err, g.unlock())
	}
	g.clocks = clocks.Start(tree, g.policy.domains, g.log.drain, sink)
	return g, nil
}

func (g *Governor) prepareToObserve() (err error) {
	if g.switched == nil {
		g.restoreIfFree()
	}
	domains, _ := boards.Domains(g.tree.Root) // Observing does without.
	g.policy, err = NewPolicy(Spec{}, domains, 0)
	return err
}

func (g *Governor) restoreIfFree() {
	switch restored, err := restore(g.tree, 0); {
	case errors.Is(err, undo.ErrBusy):
		g.warn(warning.GovernedByAnother, "the clock was not the board's own during this run: "+err.Error())
	case err != nil:
		g.warn(warning.SettingsLeft, fmt.Sprintf("another run has changed the board's frequency settings, "+
			`and they could not be put back (%v); if it has ended, run "sudo leadfoot restore"`, err))
	case len(restored) > 0:
		g.warnRestored()
	}
}

// takeLock also undoes what a killed run left behind. A switch has done both.
func (g *Governor) takeLock(spec Spec) (err error) {
	if g.switched != nil {
		g.lock = g.switched.lock
		return nil
	}
	if g.lock, err = undo.Lock(g.tree, lockTimeout); err != nil {
		return spec.wrap(withAdvice(err))
	}
	restored, err := undo.RestoreAll(g.tree)
	if err == nil && len(restored) > 0 {
		g.warnRestored()
	}
	return err
}

func (g *Governor) prepareToGovern(spec Spec) error {
	offline := g.tree.Offline()
	// The policy is fitted to the board twice. The first time reports its mistakes
	// before root is needed. The second sees the settings after a killed run is undone.
	fit := func() error {
		domains, err := boards.Domains(g.tree.Root)
		if err != nil {
			return err
		}
		domains = slices.DeleteFunc(domains, func(d recording.Domain) bool { return slices.Contains(offline, d.ID) })
		for _, id := range offline {
			if len(domains) == 0 || slices.Contains(spec.domains, id) {
				return spec.wrap(fmt.Errorf("every CPU of domain %d is offline; "+
					"bring one online, or choose others with domains=", id))
			}
		}
		g.policy, err = NewPolicy(spec, domains, g.seed)
		return err
	}
	err := fit()
	if err != nil {
		return err
	}
	if err := g.takeLock(spec); err != nil {
		return err
	}
	if err := fit(); err != nil {
		return err
	}
	if err := g.readWhenCool(); err != nil {
		return spec.wrap(withAdvice(err))
	}
	if len(offline) > 0 && spec.domains == nil {
		g.warn(warning.DomainOffline, fmt.Sprintf("domains %v had no CPU online and were not governed", offline))
	}
	g.warnOfOwnLimits()
	return nil
}

func (g *Governor) warn(code warning.Code, message string) {
	g.sink.Write(code.With(message))
}

func (g *Governor) warnRestored() {
	g.warn(warning.SettingsRestored, "a run that was killed had left the board's frequency settings changed; "+
		"they were put back before this one")
}

// Start writes the journal and governs the process pid, which should be held
// until Start returns. feed comes from its source of GC events, and Start
// closes it. It may be nil unless [Spec.NeedsEdges]. Given a feed, stock runs the
// same process and writes nothing, so that an experiment's baseline bears the
// same cost.
func (g *Governor) Start(pid int, feed *recording.EdgeFeed) error {
	if feed == nil {
		return g.start(pid, nil, &recording.EdgeFeed{})
	}
	defer func() { _ = feed.Close() }() // The governor's process has its own copies.
	source, err := edges.OfferOf(feed)
	if err != nil {
		return err
	}
	return g.start(pid, &source, feed)
}

func (g *Governor) start(pid int, source *edges.Offer, feed *recording.EdgeFeed) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	spec := g.policy.spec
	switch {
	case g.stopped || g.child != nil:
		return errors.New("a governor can be started only once, before it is stopped")
	case source == nil && spec.NeedsEdges():
		return spec.Check(recording.Board{Domains: g.policy.domains}, "none")
	case source == nil && g.lock == nil:
		return nil
	case source != nil && spec.NeedsWorkers() && !source.Workers:
		return spec.wrap(fmt.Errorf("%s does not see this program's mark workers; use --events ebpf, or cap",
			source.Source))
	case source != nil && spec.sweep && !source.Sweeps:
		return spec.wrap(fmt.Errorf("%s does not see the end of this program's sweep; "+
			"use --events ebpf and a newer Go, or drop the sweep option", source.Source))
	}
	if err := g.startChild(pid, feed); err != nil {
		return errors.Join(spec.wrap(err), g.putBack())
	}
	governed := g.policy.Governed()
	raised := g.child.ready.NoRealTime == ""
	governed.RealTime = raised && suitsRealTime(g.policy.domains)
	g.sink.Write(governed)
	if !raised && spec.NeedsEdges() {
		g.warn(warning.NotRealTime,
			fmt.Sprintf("the governor could not get real-time priority (%s), so limits may come milliseconds late; "+
				"use sudo, or in a container add CAP_SYS_NICE", g.child.ready.NoRealTime))
	}
	return nil
}

func (g *Governor) startChild(pid int, feed *recording.EdgeFeed) (err error) {
	if g.lock != nil {
		// The settings may have changed in the seconds since Prepare.
		if err := g.readWhenCool(); err != nil {
			return err
		}
	}
	if g.policy.spec.NeedsWorkers() {
		if g.journal.Threads, err = steering.Note(pid, g.policy.domains[g.found[0].Index].CPUs); err != nil {
			return err
		}
	}
	if g.lock != nil {
		if err := g.journal.Save(); err != nil {
			return fmt.Errorf("writing the journal: %w", err)
		}
	}
	c, err := startChild(job{
		Tree: g.tree, Spec: g.policy.spec.String(), Seed: g.seed, Domains: g.policy.domains, Found: g.found,
		Program: pid, Threads: g.journal.Threads, Source: feed.Plan, Files: len(feed.Files), Prepared: g.prepared,
	}, slices.Concat([]*os.File{logFD - 3: g.log.write, lockFD - 3: g.lock}, feed.Files))
	if err != nil {
		return fmt.Errorf("starting the governor: %w", err)
	}
	ended := make(chan outcome, 1)
	g.child, g.ended = c, ended
	go func() {
		last, failure := c.wait()
		err := g.putBack()
		if failure != nil {
			g.logLifts()
			g.warn(warning.GovernorDied, fmt.Sprintf("the governor stopped early (%v), "+
				"and the rest of the run had no policy; repeat the run", failure))
		}
		ended <- outcome{last.Warnings, err}
	}()
	return nil
}

func (g *Governor) putBack() (err error) {
	if g.lock != nil {
		_, err = undo.Restore(g.tree)
	}
	return err
}

// logLifts records the end of the limits that were in force when the governor's process died.
func (g *Governor) logLifts() {
	for _, h := range g.found {
		now := mono.Now()
		limit := recording.Limit{Domain: g.policy.domains[h.Index].ID, Written: now}
		lift := clocks.Change{Limit: limit, Began: now, Effective: h.Own}
		_, _ = g.log.write.Write(bytesOf([]clocks.Change{lift})) // The warning tells of it too.
	}
}

// Stop puts the board back, writes what remains and releases everything. It may
// be called again, and without Start.
func (g *Governor) Stop() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.stopped {
		return g.err
	}
	g.stopped = true
	var o outcome
	lifted := mono.Now()
	if g.child != nil {
		defer g.child.killAfterTimeout().Stop()
		_ = g.child.stdin.Close() // It is closed already if the child has ended.
		o = <-g.ended
		g.cpu = g.child.cpuTime()
	} else if g.policy.spec.NeedsEdges() {
		g.sink.Write(g.policy.Governed())
		o.warnings = g.policy.Warnings()
	}
	for _, w := range o.warnings {
		g.sink.Write(w)
	}
	g.err = errors.Join(o.err, g.clocks.Stop(lifted), g.log.close(), g.unlock())
	return g.err
}

func (g *Governor) unlock() error {
	if g.lock == nil || g.switched != nil {
		return nil
	}
	return g.lock.Close()
}

// CPUTime returns, after Stop, the CPU time that the governor's process used
// once it had started.
func (g *Governor) CPUTime() time.Duration {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.cpu
}
