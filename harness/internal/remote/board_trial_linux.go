package remote

import (
	"leadfoot/harness/internal/experiment/local"
	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/internal/caller"
)

func (b *board) newRunner(sent options) (answer, error) {
	o, err := sent.decode()
	if err == nil && sent.Stdin != "" {
		o.Stdin, err = caller.Open(sent.Stdin) // The runner keeps it.
	}
	if err != nil {
		return answer{}, err
	}
	o.Abandoned = b.wanted.Done()
	r, err := local.New(o)
	if err != nil {
		return answer{}, err
	}
	b.runners = append(b.runners, r)
	return answer{Runner: len(b.runners) - 1, Board: r.Board()}, nil
}

func (w *work) prepareTrial(r trial.Runner, q trial.Request) error {
	t, err := r.Prepare(w.ctx, q)
	if err == nil {
		w.trial.Store(&t)
	}
	return err
}

// duringTrial does nothing once the trial is being finished.
func (w *work) duringTrial(q question) (a answer) {
	t := w.trial.Load()
	if t == nil {
		return a
	}
	switch t := *t; q.Op {
	case opPrinted:
		a.Data = t.Printed()
	case opMark:
		t.Mark(q.Mark)
	case opEnding:
		select {
		case <-t.Ending():
		case <-w.ctx.Done():
		}
	case opStop:
		t.Stop()
	}
	return a
}

func (w *work) finishTrial() (trial.Result, error) {
	if t := w.trial.Swap(nil); t != nil {
		return (*t).Finish()
	}
	return trial.Result{}, nil
}
