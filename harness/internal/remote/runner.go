package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/harness/internal/run"
	"leadfoot/internal/plan"
	"leadfoot/internal/runtimes"
	"leadfoot/recording"
)

// A runner stands for one on the board.
type runner struct {
	link  *Link
	id    int
	board recording.Board
}

// Runner returns a runner on the board, whose trials have the meter, observers, policy and standard input of o.
func (l *Link) Runner(o run.Options) (trial.Runner, error) {
	sent, err := l.place(o)
	if err != nil {
		return nil, err
	}
	if sent.Stdin, err = l.placeInput(o.Stdin); err != nil {
		return nil, fmt.Errorf("standard input: %w", err)
	}
	a, err := l.ask(question{Op: opRunner, Options: sent})
	if err != nil {
		return nil, err
	}
	return &runner{link: l, id: a.Runner, board: a.Board}, nil
}

// placeInput copies a file that each run is to read, and returns its path on the board. That is empty without one.
func (l *Link) placeInput(stdin *os.File) (string, error) {
	if stdin == nil {
		return "", nil
	}
	info, err := stdin.Stat()
	switch {
	case err != nil:
		return "", err
	case info.IsDir():
		return "", errors.New("it is a folder; name a file after <")
	case info.Mode()&(os.ModeNamedPipe|os.ModeSocket) != 0:
		l.pipedInput.watch(stdin)
	}
	if !info.Mode().IsRegular() {
		return "", nil
	}
	start, err := stdin.Seek(0, io.SeekCurrent)
	if err != nil || start >= info.Size() {
		return "", err
	}
	return l.store("input", io.NewSectionReader(stdin, start, info.Size()-start))
}

// A pipedInput notices data in a pipe. An empty pipe is what many CI systems give, and its data may come late.
type pipedInput struct {
	once    sync.Once
	hasData atomic.Bool
}

func (p *pipedInput) watch(pipe *os.File) {
	go p.once.Do(func() {
		n, _ := pipe.Read(make([]byte, 1)) // After an error no data will come.
		p.hasData.Store(n > 0)
	})
}

func (p *pipedInput) check() error {
	if p.hasData.Load() {
		return trial.ErrPipedInput
	}
	return nil
}

func (r *runner) Board() recording.Board { return r.board }

func (r *runner) Check(arms []trial.Request) (trial.Setup, error) {
	q, names := question{Op: opCheckArms, Runner: r.id}, map[string]string{}
	for _, arm := range arms {
		placed, err := r.link.placeCommand(arm.Command)
		if err != nil {
			return trial.Setup{}, err
		}
		for _, at := range []int{0, runtimes.CodeAt(arm.Command)} {
			names[arm.Command[at]] = placed[at]
		}
		arm.Command = placed
		q.Requests = append(q.Requests, arm)
	}
	a, err := r.link.ask(q)
	setup := a.Setup
	setup.Board, setup.Programs = r.link.asTyped(setup.Board), map[string]string{}
	for name, placed := range names {
		if digest, ok := a.Setup.Programs[placed]; ok {
			setup.Programs[name] = digest
		}
	}
	if m := r.link.meter; m != nil {
		setup.Meter = plan.LocalMeterPrefix + m.spec
	}
	return setup, errors.Join(err, r.link.pipedInput.check())
}

func (r *runner) Prepare(ctx context.Context, q trial.Request) (_ trial.Trial, err error) {
	t := &remoteTrial{link: r.link, command: q.Command}
	if q.Command, err = r.link.placeCommand(q.Command); err != nil {
		return nil, err
	}
	var files placedPackage
	if q.GoTest != nil {
		if files, err = r.link.placePackage(q.GoTest.Dir); err != nil {
			return nil, err
		}
		q.GoTest = &trial.GoTest{Dir: files.dir, Benchmark: q.GoTest.Benchmark}
	}
	if t.end, err = r.link.begin(ctx); err != nil {
		return nil, err
	}
	prepare := question{Op: opPrepare, Runner: r.id, Requests: []trial.Request{q}, Name: files.archive}
	if _, err := r.link.ask(prepare); err != nil {
		t.end()
		return nil, err
	}
	return t, nil
}

// A remoteTrial stands for the one on the board. Methods without an error leave a lost link to Finish.
type remoteTrial struct {
	link    *Link
	command []string
	end     func()
	marking sync.WaitGroup
}

func (t *remoteTrial) Start() error {
	if err := t.link.beforeRun(); err != nil {
		return err
	}
	_, err := t.link.ask(question{Op: opStart})
	return err
}

func (t *remoteTrial) Printed() []byte {
	a, _ := t.link.ask(question{Op: opPrinted})
	return a.Data
}

// Mark does not wait for the board, since the load would then start a round trip after its mark.
func (t *remoteTrial) Mark(m recording.LoadMark) {
	t.marking.Wait()
	t.marking.Go(func() {
		m.At = t.link.clock.fit().At(m.At)
		_, _ = t.link.ask(question{Op: opMark, Mark: m})
	})
}

func (t *remoteTrial) Ending() <-chan struct{} {
	ending := make(chan struct{})
	go func() {
		defer close(ending)
		_, _ = t.link.ask(question{Op: opEnding})
	}()
	return ending
}

func (t *remoteTrial) Stop() {
	t.marking.Wait()
	_, _ = t.link.ask(question{Op: opStop})
}

func (t *remoteTrial) Finish() (trial.Result, error) {
	defer t.end()
	t.marking.Wait()
	a, err := t.link.ask(question{Op: opFinish})
	if err != nil || len(a.Trial.Recording) == 0 { // Without a recording, Start has given the error.
		return a.Trial, err
	}
	result := a.Trial
	result.Recording, err = t.link.afterRun(result.Recording, t.command)
	for i := 0; i < len(result.Replays) && err == nil; i++ {
		result.Replays[i], err = t.link.afterRun(result.Replays[i], t.command)
	}
	return result, errors.Join(err, t.link.pipedInput.check())
}
