package local

import (
	"errors"
	"os/exec"
	"testing"
)

func TestWatchdog(t *testing.T) {
	for _, released := range []bool{true, false} {
		program := exec.Command("cat")
		input, pipeErr := program.StdinPipe()
		w, err := newWatchdog()
		if err := errors.Join(pipeErr, err, program.Start()); err != nil {
			t.Fatal(err)
		}
		w.watch(program.Process.Pid)
		if released {
			w.release()
		} else if err := errors.Join(w.pipe.Close(), w.shell.Wait()); err != nil { // As our death would.
			t.Fatal(err)
		}
		if err := errors.Join(input.Close(), program.Wait()); (err == nil) != released {
			t.Errorf("released %v: the program ended with %v", released, err)
		}
	}
}
