package bench

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"leadfoot/internal/caller"
)

// A tool is the go command or git, with the folder in which it runs and the variables that it gets besides ours.
type tool struct {
	name, dir string
	env       []string
}

func (t tool) with(env ...string) tool {
	t.env = slices.Concat(t.env, env)
	return t
}

// run returns what the tool printed, without the last line break. An error has its complaints.
func (t tool) run(ctx context.Context, args ...string) (string, error) {
	var out, complaints bytes.Buffer
	cmd := exec.CommandContext(ctx, t.name, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = t.dir, &out, &complaints, 2*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	caller.RunAsCaller(cmd)
	cmd.Env = append(cmd.Environ(), t.env...)
	switch err := cmd.Run(); {
	case ctx.Err() != nil:
		return "", errInterrupted
	case errors.Is(err, exec.ErrNotFound):
		return "", missingTool{t.name}
	case err != nil:
		return "", errors.New(cmp.Or(strings.TrimSpace(complaints.String()), filepath.Base(t.name)+": "+err.Error()))
	}
	return strings.TrimSuffix(out.String(), "\n"), nil
}

var errInterrupted = errors.New("interrupted")

type missingTool struct{ name string }

func (m missingTool) Error() string {
	if caller.Sudo() != nil {
		return fmt.Sprintf(`%s is not on the PATH, which sudo replaces; use sudo env "PATH=$PATH" leadfoot`, m.name)
	}
	return fmt.Sprintf("%s is not on the PATH; install it", m.name)
}

// explain puts words before what a tool said, unless the tool did not get to say anything.
func explain(err error, words string) error {
	if _, isMissing := errors.AsType[missingTool](err); err == nil || isMissing || errors.Is(err, errInterrupted) {
		return err
	}
	return fmt.Errorf("%s\n%w", words, err)
}
