package run

import (
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"
	"time"

	"leadfoot/harness/internal/sim"
	"leadfoot/internal/linux/mono"
	"leadfoot/recording"
)

// simulatedBoard plays what is observed on a model: once for the run's recording, and
// once for each replay.
type simulatedBoard struct {
	plays []*play
}

type play struct {
	board  *sim.Board
	writer *recording.Writer // nil for a [Follower]
	err    error
}

func (p *Setup) simulate(start recording.Time, collectorWait *float64) (*sim.Board, error) {
	return sim.New(sim.Options{
		Board: p.Board, Policy: p.Policy, Governor: p.Governor, Seed: p.Seed, Start: start,
		HostCores: runtime.NumCPU(), CollectorWait: collectorWait,
	})
}

func (r *session) openSimulated() (board, error) {
	s := &simulatedBoard{}
	add := func(out io.Writer, collectorWait *float64) error {
		board, err := r.simulate(mono.Now(), collectorWait)
		if err != nil {
			return err
		}
		meter := board.Meter()
		w, err := r.newRecording(out, recording.Simulated, board.Describe(), &meter)
		if err != nil {
			return err
		}
		if collectorWait == nil {
			board.Begin(r.counting(recording.Simulated, &meter, w))
		} else {
			board.Begin(w)
		}
		s.plays = append(s.plays, &play{board: board, writer: w})
		return nil
	}
	if err := add(r.Output, nil); err != nil {
		return nil, err
	}
	if r.trial == nil {
		return s, nil
	}
	for _, replay := range r.trial.Replays {
		if err := add(replay.Output, &replay.CollectorWait); err != nil {
			return nil, errors.Join(err, s.close())
		}
	}
	return s, nil
}

func (s *simulatedBoard) Write(e recording.Event) {
	for _, p := range s.plays {
		p.board.Write(e)
	}
}

func (s *simulatedBoard) advance(settled recording.Time) {
	for _, p := range s.plays {
		p.err = cmp.Or(p.err, p.board.Advance(settled))
	}
}

// The model rests and governs in virtual time.
func (*simulatedBoard) recordIdle(context.Context)  {}
func (*simulatedBoard) wantsEdges() bool            { return false }
func (*simulatedBoard) stopGovernor() time.Duration { return 0 }

func (s *simulatedBoard) startGovernor(o *observation) error {
	for _, p := range s.plays {
		p.board.Govern(int(o.process))
	}
	return nil
}

func (s *simulatedBoard) close() (err error) {
	for _, p := range s.plays {
		if err = errors.Join(err, cmp.Or(p.err, p.board.Close())); p.writer != nil {
			err = errors.Join(err, StorageError(p.writer.Close()))
		}
	}
	return err
}
