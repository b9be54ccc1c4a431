package launch

import (
	"bufio"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"leadfoot/internal/test/testenv"
)

// The traced thread runs the program's own code if a C library made it, or if it is that of a JVM that was found late.
func TestATracedThreadThatIsNotGosMonitorKeepsItsMask(t *testing.T) {
	if _, err := exec.LookPath("gcc"); err != nil {
		testenv.Unavailable(t, "it needs gcc")
	}
	program := filepath.Join(t.TempDir(), "threads")
	printed, err := exec.Command("gcc", "-pthread", "-o", program, "testdata/threads.c").CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, printed)
	}
	for _, foundLate := range []bool{false, true} {
		if got := childsMask(t, program, foundLate); got != "SigBlk:\t0000000000000000\n" {
			t.Errorf("found late is %t, and the child has %q", foundLate, got)
		}
	}
}

func childsMask(t *testing.T, program string, foundLate bool) string {
	t.Helper()
	stdin, input, inErr := os.Pipe()
	output, stdout, outErr := os.Pipe()
	p, err := Start(Spec{Command: []string{program}, Env: os.Environ(), Streams: [3]*os.File{stdin, stdout}})
	if err := errors.Join(inErr, outErr, err, stdin.Close(), stdout.Close()); err != nil {
		t.Fatal(err)
	}
	defer output.Close() //nolint:errcheck // It is only read.
	awaited, printed := make(chan bool, 1), make(chan string, 1)
	go func() {
		lines := bufio.NewReader(output)
		if line, _ := lines.ReadString('\n'); line != "" {
			if foundLate {
				p.Adopt(p.PID)
			}
			<-awaited
			time.Sleep(200 * time.Millisecond) // A mask would be set within a few looks.
		}
		_ = input.Close()
		mask, _ := lines.ReadString('\n')
		printed <- mask
	}()
	leave := foundLate
	err = p.Run(onLoaded(func(int) Next {
		if leave {
			leave = false
			return Next{Leave: true}
		}
		awaited <- true
		return Next{AwaitExit: true}
	}))
	if errors.Is(err, ErrNotHeld) {
		testenv.Unavailable(t, err.Error())
	}
	if _, _, reapErr := p.Reap(); err != nil || reapErr != nil {
		t.Fatal(err, reapErr)
	}
	return <-printed
}
