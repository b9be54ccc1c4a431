package proc

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"testing"
)

func TestStatFieldsFollowAnyName(t *testing.T) {
	text := []byte("7 (a) R 1 (b) S")
	for field := 4; field <= 52; field++ {
		text = fmt.Appendf(text, " %d", field)
	}
	want := Stat{State: 'S', ChildFaults: 11, UserTicks: 14, SystemTicks: 15, Threads: 20, StartTicks: 22,
		VirtualBytes: 23, CPU: 39}
	if got, ok := parseStat(text); !ok || got != want {
		t.Errorf("got %+v (%v), want %+v", got, ok, want)
	}
	if got, ok := parseStat(text[:40]); ok {
		t.Errorf("half a line gives %+v", got)
	}
}

func TestLifeOfAChild(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "sleep", "600")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	self, child := Process(os.Getpid()), Process(cmd.Process.Pid)
	threads, err := child.Threads()
	if _, timed := child.CPUTime(); err != nil || !slices.Equal(threads, []int{int(child)}) || !timed ||
		!self.HasForked() {
		t.Errorf("threads %v (%v), a CPU clock: %v", threads, err, timed)
	}

	if err := cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	child.WaitExit(t.Context())
	if _, ok := child.Stat(); !ok || child.Running() {
		t.Errorf("ended but not reaped, it is listed: %v, and runs: %v", ok, child.Running())
	}

	_ = cmd.Wait() // It was killed.
	_, listed := child.Stat()
	_, timed := child.CPUTime()
	if _, err := child.Threads(); listed || timed || err == nil || !self.HasForked() {
		t.Errorf("reaped, it is listed: %v, has a CPU clock: %v, and threads: %v", listed, timed, err)
	}
}
