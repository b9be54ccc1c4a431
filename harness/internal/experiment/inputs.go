package experiment

import (
	"fmt"
	"path/filepath"

	"leadfoot/harness/internal/experiment/trial"
)

// A pinnedInput is a file or a folder whose content must be the same in every run.
type pinnedInput struct {
	path, digest string
	// digestOf looks on the machine that makes the runs.
	digestOf func(path string) (string, error)
}

func (x *experiment) pinInput(path string) (*pinnedInput, error) {
	in := &pinnedInput{path: filepath.ToSlash(filepath.Clean(path)), digestOf: new(trial.Inputs).InputDigest}
	if x.On != nil {
		in.digestOf = x.On.InputDigest
	}
	return in, in.check()
}

// check fails if the content is not what it was at the first check.
func (in *pinnedInput) check() error {
	digest, err := in.digestOf(in.path)
	switch {
	case err != nil:
		return fmt.Errorf("--input: %w; name a file or a folder that you can read", err)
	case in.digest != "" && digest != in.digest:
		return fmt.Errorf("the input %s has changed; put it back, "+
			"and keep the program's output and the experiment's folder outside it", in.path)
	}
	in.digest = digest
	return nil
}

func (x *experiment) checkInputs() error {
	for _, in := range x.inputs {
		if err := in.check(); err != nil {
			return err
		}
	}
	return nil
}
