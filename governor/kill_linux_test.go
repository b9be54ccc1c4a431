//go:build slow

package governor

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"leadfoot/internal/test/testboard"
	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testtarget"
)

func TestSlowKillsLeaveEverySettingAsFound(t *testing.T) {
	leadfoot, churn := filepath.Join(t.TempDir(), "leadfoot"), testtarget.Churn(t, testtarget.Options{})
	if text, err := exec.Command("go", "build", "-o", leadfoot, "leadfoot/cmd/leadfoot").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	t.Setenv("LEADFOOT_CONFIG_DIR", t.TempDir())
	testenv.Unignore(syscall.SIGINT, syscall.SIGHUP)
	var (
		victims = []string{"harness", "governor", "both"}
		// SIGKILL is there more often, since only it needs the journal.
		signals = []syscall.Signal{
			syscall.SIGKILL, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGKILL,
			syscall.SIGQUIT, syscall.SIGABRT, syscall.SIGSEGV, syscall.SIGBUS, syscall.SIGKILL,
		}
		policies = []string{"cap:900MHz", "cap:60%,via=userspace",
			"always:900MHz", "boost", "midpoint:600MHz", "random:900MHz", "always:60%,via=userspace"}
		sources = []string{"poll"}
	)
	if os.Geteuid() == 0 {
		sources = []string{"poll", "watch", "poll", "watch", "ebpf"}
	}
	// The kills after the first 200 come during start-up.
	const kills, early, boards = 200, 30, 4
	var made, journalled atomic.Int32
	// A kill is mostly waiting, so all boards go at once, however few the cores.
	var running sync.WaitGroup
	for board := range boards {
		running.Go(func() {
			t.Run(fmt.Sprint(board), func(t *testing.T) {
				root, r := testboard.New(t), rand.New(rand.NewPCG(uint64(board), 5))
				for i := board; i < kills+early; i += boards {
					k := testboard.Kill{
						Leadfoot: leadfoot, Churn: churn, Root: root, Events: sources[r.IntN(len(sources))],
						Early:  i >= kills,
						Victim: victims[i%len(victims)], Signal: signals[i%len(signals)],
						Policy: policies[i%len(policies)],
					}
					if k.Run(t, r) {
						journalled.Add(1)
					}
					made.Add(1)
				}
			})
		})
	}
	running.Wait()
	t.Logf("%d kills; after %d, only the journal could put the board back", made.Load(), journalled.Load())
	if journalled.Load() == 0 {
		t.Error("no kill of both processes left a setting changed")
	}
}
