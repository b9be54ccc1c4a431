package shell

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"leadfoot/internal/linux/mono"
)

// cancelOnWrite ends a context as soon as a command prints.
type cancelOnWrite context.CancelFunc

func (c cancelOnWrite) Write(p []byte) (int, error) {
	c()
	return len(p), nil
}

func TestShellEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	if err := Run(ctx, "sleep 600 & echo started; wait", nil, cancelOnWrite(cancel)); err == nil {
		t.Error("a command that was killed succeeded")
	}
	if exit, ok := errors.AsType[*exec.ExitError](Run(t.Context(), "exit 3", nil, io.Discard)); !ok ||
		exit.ExitCode() != 3 {
		t.Errorf("got %v", exit)
	}
}

func TestLoadEndsWithItsShell(t *testing.T) {
	var out strings.Builder
	began := mono.Now()
	ended, err := RunTimed(t.Context(), "sleep 600 & echo $!", nil, &out)
	pid := strings.TrimSpace(out.String())
	if err != nil || ended < began || ended > mono.Now() || pid == "" {
		t.Fatalf("from %v to %v, printing %q: %v", began, ended, pid, err)
	}
	for deadline := time.Now().Add(time.Minute); err == nil; time.Sleep(time.Millisecond) {
		if _, err = os.Readlink("/proc/" + pid + "/exe"); time.Now().After(deadline) {
			t.Fatal("the load's child is still running")
		}
	}
}
