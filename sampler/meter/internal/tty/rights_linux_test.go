package tty

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testtarget"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestUnderSudoRootOpensOnlyWhatCanBeAMeter(t *testing.T) {
	testenv.NeedRoot(t, "acting as sudo does")
	master, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	t.Cleanup(func() { must(t, master.Close()) })
	number, err := unix.IoctlGetInt(int(master.Fd()), unix.TIOCGPTN)
	must(t, err, unix.IoctlSetPointerInt(int(master.Fd()), unix.TIOCSPTLCK, 0))
	line, pipe := fmt.Sprint("/dev/pts/", number), filepath.Join(testtarget.PublicDir(t), "pipe")
	must(t, unix.Mkfifo(pipe, 0o600))
	t.Setenv("SUDO_UID", "65534")
	t.Setenv("SUDO_GID", "65534")

	port, err := Open(line, 115200)
	must(t, err)
	must(t, port.Close())
	if _, err := Open(pipe, 115200); !errors.Is(err, errNotAMeter) {
		t.Errorf("root's pipe: %v", err)
	}

	terminal, err := os.OpenFile(line, os.O_RDWR|unix.O_NOCTTY, 0)
	must(t, err)
	session := exec.Command("sleep", "600")
	session.Stdin, session.SysProcAttr = terminal, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	must(t, session.Start(), terminal.Close())
	if _, err := Open(line, 115200); !errors.Is(err, errNotAMeter) {
		t.Errorf("root's terminal: %v", err)
	}
	must(t, session.Process.Kill())
	_ = session.Wait() // It reports the kill.
}
