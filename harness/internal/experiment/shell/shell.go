// Package shell runs the shell commands that a user gives to an experiment. Use [Run], or [RunTimed] for a load.
package shell

import (
	"errors"
	"os/exec"
)

func outcome(err error) error {
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	return err
}
