package local

import (
	"fmt"
	"io"
	"os/exec"
	"syscall"
)

// A watchdog ends a program, and the group that it leads, if this process dies
// first. A run that was cut off is of no use, and a service that was left running
// would keep the next one from using its port.
type watchdog struct {
	shell *exec.Cmd
	pipe  io.WriteCloser
}

// newWatchdog starts one that watches nothing yet. The caller releases it.
func newWatchdog() (_ *watchdog, err error) {
	const script = `read pid && { read released || kill -TERM "-$pid" || kill "$pid"; }`
	w := &watchdog{shell: exec.Command("/bin/sh", "-c", script)}
	w.shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if w.pipe, err = w.shell.StdinPipe(); err != nil {
		return nil, err
	}
	return w, w.shell.Start()
}

func (w *watchdog) watch(pid int) { fmt.Fprintln(w.pipe, pid) }

// release ends the watchdog, and leaves the program alone.
func (w *watchdog) release() {
	fmt.Fprint(w.pipe, "\n\n")
	_ = w.shell.Wait() // Its status says nothing.
}
