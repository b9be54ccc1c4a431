package experiment

import "leadfoot/recording"

// Board describes the board on which the experiment would run. It needs no arms, and starts nothing.
func Board(e Experiment) (recording.Board, error) {
	e.Run.Stdin = nil // The runner would read it.
	runner, err := e.newRunner(e.Run)
	if err != nil {
		return recording.Board{}, withoutCredentials(err)
	}
	return runner.Board(), nil
}
