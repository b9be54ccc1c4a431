package launch

import (
	"encoding/gob"
	"errors"
	"os"
	"strconv"
	"syscall"

	"leadfoot/internal/caller"
	"leadfoot/internal/linux/selfexec"
)

// The starter is this executable, waiting to replace itself with the program. It
// exists so that the harness can trace with PTRACE_SEIZE, which involves no
// signal: if the harness dies, the kernel lets the program run on. With
// PTRACE_TRACEME a pending SIGTRAP or SIGSTOP could kill or freeze it.
const starterRole = "starter"

func init() { selfexec.Handle(starterRole, starter) }

// starterEnv keeps the user's runtime settings from applying to the starter.
var starterEnv = []string{"GOGC=off", "GOMAXPROCS=1", "GODEBUG=asyncpreemptoff=1"}

// A request tells the starter what to become.
type request struct {
	Path, Dir string
	Args, Env []string
	User      *caller.User
}

// starter writes a byte when it is ready, reads an order, and writes an errno if
// it cannot carry it out. The end of the stream before a request calls it off.
func starter(args []string) int {
	const failed = 125
	if len(args) != 1 {
		return failed
	}
	fd, err := strconv.Atoi(args[0])
	if err != nil {
		return failed
	}
	syscall.CloseOnExec(fd)
	harness := os.NewFile(uintptr(fd), "harness")
	if _, err := harness.Write([]byte{0}); err != nil {
		return failed
	}
	var r request
	if err := gob.NewDecoder(harness).Decode(&r); err != nil {
		return failed
	}
	if err = become(r.User); err == nil && r.Dir != "" {
		err = syscall.Chdir(r.Dir)
	}
	if err == nil {
		err = syscall.Exec(r.Path, r.Args, r.Env)
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	_, _ = harness.Write([]byte{byte(errno)}) // Nobody else is left to tell.
	return failed
}

func become(u *caller.User) error {
	if u == nil {
		return nil
	}
	return errors.Join(syscall.Setgroups(u.Groups), syscall.Setgid(u.GID), syscall.Setuid(u.UID))
}
