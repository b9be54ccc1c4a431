package testboard

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/proc"
)

const governorName = "lf-governor"

// A Kill is one run of "leadfoot run" that ends badly.
type Kill struct {
	// Leadfoot and Churn are the paths of the two programs.
	Leadfoot, Churn      string
	Root, Policy, Events string
	// Victim is "harness", "governor" or "both".
	Victim string
	Signal syscall.Signal
	// Early sends the signal during start-up. Otherwise it comes at a random
	// moment after a limit has been seen.
	Early bool
}

func (k Kill) String() string {
	return fmt.Sprintf("%s to %s, %s with %s, early %v", unix.SignalName(k.Signal), k.Victim, k.Policy,
		k.Events, k.Early)
}

// Run makes the kill and fails the test unless the board comes back as it was:
// by itself, or if both processes were killed outright, by the next command. It
// reports whether that command had something to put back.
func (k Kill) Run(tb testing.TB, r *rand.Rand) (leftChanged bool) {
	tb.Helper()
	found, out := Settings(k.Root), filepath.Join(tb.TempDir(), "run.lfr")
	run := []string{"run", "--root", k.Root, "--meter", "none", "--events", k.Events, "--force", "-o", out}
	churn := []string{k.Churn, "-stdin", "-live", "1", "-workers", "1"}
	cmd := exec.Command(k.Leadfoot, slices.Concat(run, []string{"--policy", k.Policy, "--"}, churn)...)
	// The program lives until its input is closed, whatever becomes of Leadfoot.
	stdin, feed, err := os.Pipe()
	must(tb, err)
	words, err := os.Create(out + ".log")
	must(tb, err)
	cmd.Stdin, cmd.Stderr = stdin, words
	must(tb, cmd.Start())
	defer func() {
		if pid := cmd.Process.Pid; tb.Failed() {
			tb.Log(describe(pid, ChildOf(pid, governorName), ChildOf(pid, k.Churn)), Settings(k.Root))
		}
		must(tb, feed.Close())
		_ = cmd.Process.Kill() // It may have ended.
		_ = cmd.Wait()         // Any status will do.
		if text, _ := os.ReadFile(words.Name()); tb.Failed() {
			tb.Logf("%v:\n%s", k, text)
		}
		must(tb, stdin.Close())
		must(tb, words.Close())
	}()

	harness, governor := cmd.Process.Pid, 0
	Await(tb, "the governor's process", func() bool {
		governor = ChildOf(harness, governorName)
		return governor != 0 || ended(harness)
	})
	if !k.Early {
		Await(tb, "a limit", func() bool { return limited(k.Root, found) || ended(harness) })
	}
	if ended(harness) {
		tb.Fatal("leadfoot ended by itself")
	}
	program := ChildOf(harness, k.Churn)
	time.Sleep(time.Duration(r.Int64N(int64(20 * time.Millisecond))))

	victims := map[string][]int{"harness": {harness}, "governor": {governor}, "both": {harness, governor}}[k.Victim]
	signals := []syscall.Signal{k.Signal}
	if len(victims) > 1 {
		// Neither gets to hear of the other's signal before its own.
		signals = []syscall.Signal{syscall.SIGSTOP, k.Signal, syscall.SIGCONT}
	}
	for _, signal := range signals {
		for _, pid := range victims {
			_ = unix.Kill(pid, signal) // After SIGKILL it may be gone.
		}
	}
	Await(tb, "the governor's end", func() bool { return ended(governor) })

	// A signal that comes before its handler is as good as SIGKILL.
	if k.Victim == "both" && (k.Signal == syscall.SIGKILL || k.Early) {
		_ = cmd.Process.Kill()
		Await(tb, "the harness's end", func() bool { return ended(harness) })
		leftChanged = !maps.Equal(found, Settings(k.Root))
		next := [][]string{
			{"restore", "--root", k.Root},
			append(run, "--", k.Churn, "-cycles", "1", "-live", "0"),
		}[r.IntN(2)]
		if text, err := exec.Command(k.Leadfoot, next...).CombinedOutput(); err != nil {
			tb.Fatalf("leadfoot %s: %v\n%s", next[0], err, text)
		}
	}
	// Early on, the governor may have had no job yet, and so changed nothing.
	if !k.Early || k.Victim != "harness" {
		Await(tb, "the journal to go", func() bool { return !Journalled(k.Root) })
	}
	if diff := cmp.Diff(found, Settings(k.Root)); diff != "" {
		tb.Fatalf("settings changed (-found +left):\n%s", diff)
	}
	if moved := Moved(program); moved != nil {
		tb.Fatalf("threads %v were left on other CPUs", moved)
	}
	return leftChanged
}

// limited says whether a frequency other than the found one has been written.
// Taking a domain over for the userspace governor is not yet that.
func limited(root string, found map[string]string) bool {
	for name, was := range found {
		switch dir, file := filepath.Split(name); file {
		case "scaling_setspeed":
			was = found[dir+"scaling_max_freq"]
		case "scaling_min_freq", "scaling_max_freq":
		default:
			continue
		}
		if now := Get(root, name); now != strings.TrimSpace(was) && now != "<unsupported>" {
			return true
		}
	}
	return false
}

// Moved lists a process's threads whose affinity is not the caller's.
func Moved(pid int) (moved []int) {
	var own, its unix.CPUSet
	_ = unix.SchedGetaffinity(0, &own)
	threads, _ := proc.Process(pid).Threads() // One that has ended has none.
	for _, tid := range threads {
		if unix.SchedGetaffinity(tid, &its) == nil && its != own {
			moved = append(moved, tid)
		}
	}
	return moved
}

// ChildOf returns the child of a process that has the given argument 0, or zero.
func ChildOf(parent int, name string) int {
	children, _ := proc.Process(parent).Children() // One that has ended has none.
	for _, child := range children {
		if args := child.Command(); len(args) > 0 && args[0] == name {
			return int(child)
		}
	}
	return 0
}

// ended says whether every thread of a process is gone, and with them its files.
func ended(pid int) bool {
	s, ok := proc.Process(pid).Stat()
	return !ok || s.State == 'Z' && s.Threads == 1
}
