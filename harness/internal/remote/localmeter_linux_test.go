package remote

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func isOpen(path string) bool {
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	return slices.ContainsFunc(descriptors, func(fd string) bool {
		target, _ := os.Readlink(fd)
		return target == path
	})
}

// A PPK2 cuts the power when its port is closed.
func TestTheBoardSyncsBeforeItsMeterCutsThePower(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	program := filepath.Join(t.TempDir(), "fakemeter")
	build := exec.Command("go", "build", "-o", program, "leadfoot/sampler/meter/internal/fakemeter")
	if printed, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
	kit := exec.CommandContext(t.Context(), program, "ppk2")
	_, stdinErr := kit.StdinPipe()
	printed, stdoutErr := kit.StdoutPipe()
	if err := errors.Join(stdinErr, stdoutErr, kit.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = kit.Wait() }) // The end of the test kills it.
	var port string
	if _, err := fmt.Fscan(printed, &port); err != nil {
		t.Fatal(err)
	}
	meter, err := openLocalMeter("ppk2:volts=5,boot=1s,dev=" + port)
	if err != nil {
		t.Fatal(err)
	}

	ours, theirs := net.Pipe()
	defer ours.Close() //nolint:errcheck // It is in memory.
	l := &Link{conn: newConn(ours), meter: meter, messages: io.Discard}
	go l.conn.receive(ours, time.Minute, l.takeOutput)
	poweredAfterSync := make(chan bool, 1)
	go newConn(theirs).receive(theirs, time.Minute, func(q question) (answer, error) {
		if q.Op == opSync {
			time.Sleep(time.Second) // A card is slow.
			poweredAfterSync <- isOpen(port)
		}
		return answer{}, nil
	})
	if err := l.Close(); err != nil || isOpen(port) {
		t.Errorf("the port was not closed: %v", err)
	}
	if len(poweredAfterSync) == 0 || !<-poweredAfterSync {
		t.Error("the power was cut before the board had written its files")
	}
}
