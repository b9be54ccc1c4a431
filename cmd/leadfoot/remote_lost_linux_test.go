package main

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"leadfoot/internal/test/testboard"
	"leadfoot/internal/test/testssh"
	"leadfoot/internal/test/testtarget"
)

var moments = flag.Int("moments", 0, "also end the client of a board at so many random moments")

// A loss is one way in which a board loses its client.
type loss struct {
	command string
	signal  syscall.Signal
	// withSSH sends the signal to ssh too.
	withSSH bool
	// after counts from the first change to cpufreq. On a fresh board, which has no copy of Leadfoot yet, it counts
	// from the client's start.
	after time.Duration
	fresh bool
}

func TestRemoteBoardRestoresItself(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	losses := []loss{{command: "run", signal: syscall.SIGKILL}, {command: "ab", signal: syscall.SIGSTOP, withSSH: true}}
	r := rand.New(rand.NewPCG(1, 2))
	for range *moments {
		losses = append(losses, loss{
			command: []string{"run", "ab"}[r.IntN(2)], withSSH: r.IntN(2) == 0, fresh: r.IntN(5) == 0,
			signal: []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP}[r.IntN(2)],
			after:  time.Duration(1+r.IntN(3000)) * time.Millisecond,
		})
	}
	churn := testtarget.Churn(t, testtarget.Options{})
	for _, l := range losses {
		t.Run(fmt.Sprintf("%+v", l), func(t *testing.T) {
			t.Parallel()
			l.play(t, churn)
		})
	}
}

func (l loss) play(t *testing.T, churn string) {
	t.Helper()
	board, root := startBoard(t, testssh.Options{}), testboard.New(t)
	if l.fresh {
		if err := os.RemoveAll(board.Copies()); err != nil {
			t.Fatal(err)
		}
	}
	found := testboard.Settings(root)
	restored := func() bool { return maps.Equal(found, testboard.Settings(root)) }
	// The program takes no notice of SIGTERM, and has children of which one leaves its parent.
	script := `trap "" TERM; (sleep 600 &); "$0" -live=1 -workers=1 -rest=2ms -duration=$1; sleep $1`
	args := []string{"--policy=cap:900MHz", "--governor=performance", "--", "sh", "-c", script, churn, "600s"}
	if l.command == "ab" {
		args = []string{"--rounds=1000", "--policy=always:720MHz", "--arm=policy=cap:900MHz",
			"--", "sh", "-c", script, churn, "0.3s"}
	}
	v := invokeOn(t, board, l.command, append([]string{"--root", root, "--meter=none"}, args...)...)
	v.Stdout, v.Stderr = nil, nil
	if err := v.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() {
		_ = syscall.Kill(-v.Process.Pid, syscall.SIGKILL) // Until it is reaped, the group is ours.
		_ = v.Wait()
	}()
	if !l.fresh {
		awaitFor(t, "a limit", func() bool { return !restored() })
	}
	time.Sleep(l.after)
	victim, limited, lost := v.Process.Pid, !restored(), time.Now()
	if l.withSSH {
		victim = -victim
	}
	if err := syscall.Kill(victim, l.signal); err != nil {
		t.Fatal(err)
	}
	defer func() {
		if t.Failed() {
			t.Log(board.Processes(), testboard.Settings(root))
		}
	}()
	// What was on its way when the client ended may still start a process.
	for quiet := 0; quiet < 2; quiet++ {
		awaitFor(t, "the board's processes to end", func() bool { return len(board.Processes()) == 0 })
		if quiet == 0 {
			time.Sleep(500 * time.Millisecond)
		}
	}
	t.Logf("cpufreq was changed: %v; all had ended after %.1f s", limited, time.Since(lost).Seconds()-0.5)
	parts, _ := filepath.Glob(filepath.Join(board.Copies(), "*", "*.tmp"))
	if !restored() || testboard.Journalled(root) || parts != nil {
		t.Errorf("the board is not as it was found; unfinished copies: %q", parts)
	}
}
