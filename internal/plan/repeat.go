package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"leadfoot/internal/text/secret"
)

// InputPrefix starts the key in a plan's Setup for the digest of a file or folder. The path follows.
const InputPrefix = "the input "

// LocalMeterPrefix starts the meter in a plan's Setup if the asking machine read it, and not the board.
const LocalMeterPrefix = "local "

// ReadToRepeat returns the plan in dir as it began, with its credentials. It fails if those are not there.
func ReadToRepeat(dir string) (*Plan, error) {
	p, err := Read(dir)
	if err != nil {
		return nil, err
	}
	if err := p.CheckKnown(); err != nil {
		return nil, err
	}
	if p.Live != nil { // Its command is that of a service which may still be running.
		return nil, fmt.Errorf("the experiment in %s was made in a running process, which Leadfoot must not start; "+
			"repeat its command line with --pid, and choose another folder with -o", dir)
	}
	if p.Goal != nil && p.Goal.Command != "ab" {
		return nil, fmt.Errorf("\"leadfoot %s\" chose the rounds in %s; repeat that command, with another folder",
			p.Goal.Command, dir)
	}
	exact, err := Read(filepath.Join(dir, PrivateDir))
	if err == nil {
		exact.Budget = p.Budget
		return exact, nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	// The digest of standard input is always masked, and is no credential.
	work := *p
	work.Setup = nil
	text, _ := json.Marshal(work) // It was just decoded.
	if strings.Contains(string(text), secret.Masked) {
		return nil, fmt.Errorf("the plan in %s has credentials masked as %s, and the folder %q that holds them is "+
			"missing; copy that too, or write the command anew", dir, secret.Masked, PrivateDir)
	}
	return p.Begun(), nil
}
