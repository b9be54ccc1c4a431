package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/proc"
	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler"
)

const (
	// lookEvery is how often a follower looks whether processes have started or ended.
	lookEvery = time.Second
	// mostFollowed bounds the memory and the descriptors that a common name can take.
	mostFollowed = 16
)

// A Follower observes a service for as long as it is told to, across the service's restarts and the meter's
// absences. Its events form a stream without an end. Whenever the processes or the meter change, the stream has
// a new [recording.Header], a [recording.Program] whose Start is the time of the change, and a
// [recording.Process] for each process. While there is no process, the Program's Events is "none".
type Follower struct {
	session
	service *service
	notify  func(message string)

	// real is nil on a simulated board, and meter is nil while there are no readings.
	real  *realBoard
	about recording.Board
	meter *recording.Meter

	// joining has the events of each process that the stream has yet to name.
	joiningMu sync.Mutex
	joining   map[int][]recording.Event
	// joined is when the stream first named each process.
	joined map[int]recording.Time
	// governorDied is set when the policy must be started again.
	governorDied atomic.Bool
}

// ErrNoService is for options that have both PID and Match, or neither.
var ErrNoService = errors.New("name the service with either --pid or --match")

// NewFollower checks the options, which must have either PID or Match. It starts nothing.
func NewFollower(o Options) (*Follower, error) {
	if (o.PID == 0) == (o.Match == "") {
		return nil, ErrNoService
	}
	service, err := newService(o.PID, o.Match)
	if err != nil {
		return nil, err
	}
	// The service need not be running, so the other options are checked as if for our own process.
	o.PID, o.Match = os.Getpid(), ""
	p, err := Prepare(o)
	if err != nil {
		return nil, err
	}
	return &Follower{
		session: session{Setup: p}, service: service,
		joining: map[int][]recording.Event{}, joined: map[int]recording.Time{},
	}, nil
}

// Name returns the name of the service's program.
func (f *Follower) Name() string { return f.service.name }

// Source says where the readings of power come from, when there are any.
func (f *Follower) Source() recording.Source {
	switch {
	case f.Model != "":
		return recording.Simulated
	case f.Meter == noMeter:
		return recording.NoSource
	}
	return recording.Measured
}

// Follow writes the stream to sink until ctx is done, and then puts the board back. It tells notify what
// a user should know, from any goroutine. What fails at the start is an error, and what fails later is
// told and tried again. Call it once.
func (f *Follower) Follow(ctx context.Context, sink recording.Sink, notify func(message string)) (err error) {
	f.notify = notify
	if err := f.openBoard(sink); err != nil {
		return err
	}
	meters := f.watchMeter()
	defer func() {
		if f.real != nil && !f.real.started {
			f.real.moving.Store(true) // A governor that waited for a process has nothing to warn of.
		}
		f.board.stopGovernor()
		err = errors.Join(err, f.stopObserving())
		exit := recording.Exit{At: mono.Now()}
		meters.stop()
		f.board.Write(exit)
		err = errors.Join(err, f.board.close())
	}()
	if err := f.start(); err != nil {
		return err
	}
	tick := time.NewTicker(lookEvery)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case change := <-meters.changes:
			f.meter = change.about
			f.announce()
			change.announced()
		case <-tick.C:
			if f.look(); f.cpu.Load() != nil {
				f.board.advance(f.settled())
			}
		}
	}
}

func (f *Follower) start() error {
	for _, pid := range f.service.find(nil) {
		if err := f.join(pid); err != nil && proc.Process(pid).Running() {
			return err
		}
	}
	if f.announce(); f.cpu.Load() == nil {
		return errors.New("the machine's CPU use cannot be read from /proc/stat")
	}
	if len(f.observations()) == 0 {
		f.notify(f.service.waiting())
	}
	return f.govern()
}

// look takes up the processes that have started, and lets go of those that have ended.
func (f *Follower) look() {
	var kept []int
	changed := false
	for _, o := range f.observations() {
		if o.process.Running() && o.cycles.Lost() == nil {
			kept = append(kept, int(o.process))
			continue
		}
		o.replaced.Store(true) // If it runs another program now, that is found like a new process.
		f.remove(o)
		f.setJoining(int(o.process), false)
		f.service.ended(int(o.process))
		f.notify(fmt.Sprintf("Process %d has ended.", o.process))
		changed = true
	}
	f.report(f.stopErr)
	f.stopErr = nil
	for _, pid := range f.service.find(kept) {
		if err := f.join(pid); err == nil {
			changed = true
		} else if f.service.failed(pid) {
			f.notify(fmt.Sprintf("Process %d cannot be observed, and will be tried again: %v", pid, err))
		}
	}
	if changed {
		if f.announce(); len(f.observations()) == 0 {
			f.notify(f.service.waiting())
		}
	}
	if err := f.govern(); err != nil {
		f.notify(fmt.Sprintf("The policy is off, and will be tried again: %v", err))
	}
}

func (f *Follower) report(err error) {
	if err != nil {
		f.notify(err.Error())
	}
}

// join starts observing a process. Its events wait for [Follower.announce].
func (f *Follower) join(pid int) error {
	if len(f.observations()) >= mostFollowed {
		return fmt.Errorf("more than %d processes have the name %q; choose one with --pid", mostFollowed, f.Name())
	}
	f.setJoining(pid, true)
	o := f.newObservation(pid)
	o.fromStart = f.service.isNew(pid)
	if err := o.observeCycles(sampler.Target{PID: pid}, true, f.board.wantsEdges()); err != nil {
		err = errors.Join(err, o.stop())
		f.setJoining(pid, false)
		return err
	}
	f.mu.Lock()
	f.live = append(f.live, o)
	f.mu.Unlock()
	f.notify(fmt.Sprintf("Following process %d, %s (events: %s).", pid, o.path, o.cycles.Describe().Events))
	return nil
}

func (f *Follower) setJoining(pid int, joining bool) {
	f.joiningMu.Lock()
	defer f.joiningMu.Unlock()
	delete(f.joined, pid)
	if delete(f.joining, pid); joining {
		f.joining[pid] = nil
	}
}

// announce writes what the stream is about from now on. The sources of cycles run on, so none is lost.
func (f *Follower) announce() {
	if use := f.cpu.Swap(nil); use != nil {
		f.report(use.Stop())
	}
	live, now := f.observations(), mono.Now()
	subject, source := f.Setup, f.Source()
	program := recording.Program{Start: now, Path: f.Name(), Events: "none", Attached: true}
	if subject.PID, subject.Command = 0, []string{f.Name()}; len(live) > 0 {
		subject.PID, program = int(live[0].process), live[0].describe(now)
	}
	if f.meter == nil {
		source = recording.NoSource
	}
	header := subject.header(source, f.about, f.meter)
	if len(live) == 0 {
		header.GCSettings = nil
	}
	f.board.Write(header)
	f.board.Write(program)
	var targets []sampler.Target
	for _, o := range live {
		f.board.Write(o.describeProcess(now))
		targets = append(targets, sampler.Target{PID: int(o.process)})
	}
	f.releaseJoining(now)
	if f.observeCPU(targets...) != nil {
		f.report(f.observeCPU()) // A process has just ended, and the next look will find that.
	}
}

// releaseJoining passes on the events that waited.
func (f *Follower) releaseJoining(now recording.Time) {
	f.joiningMu.Lock()
	defer f.joiningMu.Unlock()
	for pid, events := range f.joining {
		f.joined[pid] = now
		for _, e := range events {
			f.board.(followedBoard).pass(e)
		}
	}
	clear(f.joining)
}

// govern starts the policy, and starts it again when its process or the governor's own has ended.
func (f *Follower) govern() error {
	live := f.observations()
	if f.real == nil {
		for _, o := range live {
			_ = f.board.startGovernor(o) // A model cannot fail.
		}
		return nil
	}
	if f.governorDied.Swap(false) || f.governed != nil && !slices.Contains(live, f.governed) {
		f.governed, f.real.started, f.real.permanent = nil, false, false
		// The old governor's error is told once. It would otherwise keep every new one from starting.
		f.real.moving.Store(true)
		f.report(f.real.governor.Stop())
		f.real.moving.Store(false)
		if err := f.real.prepareGovernor(); err != nil {
			f.governorDied.Store(true)
			return err
		}
	}
	var err error
	switch {
	case f.real.started:
	case !f.Spec.NeedsEdges():
		err = f.real.startGovernor(f.newObservation(os.Getpid()))
	case len(live) > 0:
		f.governed, err = live[0], f.real.startGovernor(live[0])
	}
	if err != nil {
		f.governorDied.Store(true)
	}
	return err
}

// openBoard leaves a real board's meter to [Follower.watchMeter].
func (f *Follower) openBoard(sink recording.Sink) (err error) {
	told := recording.SinkFunc(func(e recording.Event) {
		if w, ok := e.(recording.Warning); ok && warning.GovernorDied.Is(w) {
			f.governorDied.Store(true)
			f.notify("The governor's process stopped. The board is back as it was, and the policy starts again.")
		} else if ok {
			f.notify(w.Message)
		}
		sink.Write(e)
	})
	if f.Model != "" {
		model, err := f.simulate(mono.Now(), nil)
		if err != nil {
			return err
		}
		model.Begin(told)
		f.about, f.meter = model.Describe(), new(model.Meter())
		f.board = followedBoard{&simulatedBoard{plays: []*play{{board: model}}}, f}
		return nil
	}
	f.real = &realBoard{Sink: told, run: &f.session}
	f.board = followedBoard{f.real, f}
	if f.about, err = f.real.switchGovernor(); err == nil {
		err = f.real.startSensors()
	}
	if err != nil {
		return errors.Join(err, f.real.close())
	}
	return nil
}

// A followedBoard holds back the events of processes that are joining.
type followedBoard struct {
	board
	follower *Follower
}

func (b followedBoard) Write(event recording.Event) {
	pid := 0
	switch e := event.(type) {
	case recording.Counters:
		return // They are totals of a time that no piece has.
	case recording.Cycle:
		pid = e.PID
	case recording.Missed:
		pid = e.PID
	case recording.Sweep:
		pid = e.PID
	case recording.Concurrent:
		pid = e.PID
	case recording.Settings:
		pid = e.PID
	}
	f := b.follower
	f.joiningMu.Lock()
	defer f.joiningMu.Unlock()
	if held, joining := f.joining[pid]; joining {
		f.joining[pid] = append(held, event)
	} else {
		b.pass(event)
	}
}

// pass counts a cycle as missed if it began before its process joined, because its CPU use was not observed.
func (b followedBoard) pass(event recording.Event) {
	if c, ok := event.(recording.Cycle); ok && c.Start() < b.follower.joined[c.PID] {
		event = recording.Missed{PID: c.PID, First: c.Number, Count: 1}
	}
	b.board.Write(event)
}
