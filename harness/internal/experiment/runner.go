package experiment

import (
	"leadfoot/harness/internal/experiment/local"
	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/harness/internal/run"
)

// A Machine is another machine, which makes trials for this one.
type Machine interface {
	// Runner is like [local.New] on that machine.
	Runner(run.Options) (trial.Runner, error)
	// InputDigest is like [trial.Inputs.InputDigest] on that machine.
	InputDigest(path string) (string, error)
}

// newRunner returns a runner on the experiment's machine.
func (e Experiment) newRunner(shared run.Options) (trial.Runner, error) {
	if e.isLive() {
		return e.newLiveRunner(shared)
	}
	if e.On != nil {
		return e.On.Runner(shared)
	}
	return local.New(shared)
}
