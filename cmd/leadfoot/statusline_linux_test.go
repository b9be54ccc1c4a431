package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testtarget"
)

func TestOnATerminalCtrlCEndsTheProgramAndTheStatusLineIsRemoved(t *testing.T) {
	terminal, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	fd := int(terminal.Fd())
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	if err := errors.Join(err, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0),
		unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 80})); err != nil {
		t.Fatal(err)
	}
	line, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	v := invoke(t, "--", testtarget.Churn(t, testtarget.Options{}), "-duration", "2m", "-workers", "1")
	v.Stdin, v.Stdout, v.Stderr, v.Env = line, line, line, append(v.Env, "TERM=xterm")
	v.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	testenv.Unignore(syscall.SIGINT)
	if err := errors.Join(v.Start(), line.Close()); err != nil {
		t.Fatal(err)
	}

	var screen []byte
	for status := regexp.MustCompile(`\x1b\[1;23r.* [1-9]\d* cycles .* W simulated`); !status.Match(screen); {
		more := make([]byte, 256)
		n, err := terminal.Read(more)
		if screen = append(screen, more[:n]...); err != nil {
			t.Fatalf("no status line in %q", screen)
		}
	}
	if _, err := terminal.WriteString("\x03"); err != nil {
		t.Fatal(err)
	}
	rest, _ := io.ReadAll(terminal) // It ends with EIO when the last process has gone.
	if v.finish(-1); v.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGINT {
		t.Errorf("a shell would not leave its loop after %v", v.ProcessState)
	}
	if !regexp.MustCompile(`(?s)\x1b\[r.*SIGINT.*Recorded in run.lfr`).Match(rest) || terminal.Close() != nil {
		t.Errorf("after Ctrl-C the terminal got %q", rest)
	}
}
