package run

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/proc"
	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler"
	"leadfoot/sampler/gc"
)

// findProcesses gathers all the processes that the options name in PID and
// MorePIDs, so that PID is zero only for a command.
func (p *Setup) findProcesses() error {
	pids := slices.DeleteFunc(append([]int{p.PID}, p.MorePIDs...), func(pid int) bool { return pid == 0 })
	if p.Match != "" {
		named := slices.DeleteFunc(allProcesses(), func(pid int) bool { return !isNamed(pid, p.Match) })
		if len(named) == 0 {
			return fmt.Errorf("no Go program named %q is running, nor a JVM, or it is another user's. "+
				"Give the name of its file without the folder, or use sudo", p.Match)
		}
		pids = append(pids, named...)
	}
	p.PID, p.MorePIDs = 0, nil
	for i, pid := range pids {
		if err := checkPID(pid); err != nil {
			return err
		}
		if i == 0 {
			p.PID = pid
		} else if !slices.Contains(pids[:i], pid) {
			p.MorePIDs = append(p.MorePIDs, pid)
		}
	}
	return nil
}

// allProcesses returns the IDs of the machine's processes in rising order.
func allProcesses() (pids []int) {
	folders, _ := os.ReadDir("/proc/") // Without it, no process is found.
	for _, folder := range folders {
		if pid, err := strconv.Atoi(folder.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	slices.Sort(pids)
	return pids
}

// isNamed reports whether another process has a runtime and a name. It goes by the name of the
// program's file, or by the name that it was started under.
func isNamed(pid int, name string) bool {
	p := proc.Process(pid)
	startedAs := append(p.Command(), "")[0]
	named := filepath.Base(p.Program()) == name || filepath.Base(startedAs) == name
	return named && pid != os.Getpid() && gc.HasRuntime(pid)
}

func noRuntimeError(pid int, path string) error {
	return fmt.Errorf("process %d runs %s, which is not a Go program or a JVM; "+
		"if it is a wrapper, give the ID of its child (pgrep -P %[1]d)", pid, path)
}

func checkPID(pid int) error {
	p := proc.Process(pid)
	_, err := os.Stat(p.Exe())
	switch {
	case pid < 0 || p.Leader() == 0:
		return fmt.Errorf("there is no process %d; it may have exited or restarted, so look up its ID again", pid)
	case p.Leader() != p:
		return fmt.Errorf("%d is a thread; its process is %d", pid, p.Leader())
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("process %d is another user's or is protected; run Leadfoot with sudo", pid)
	case err != nil:
		return fmt.Errorf("process %d runs no program: it has exited, or is part of the kernel", pid)
	}
	return nil
}

// attach observes running processes.
func (r *session) attach(ctx context.Context) error {
	pids := append([]int{r.PID}, r.MorePIDs...)
	if err := r.observeRunning(pids); err != nil {
		r.board.stopGovernor()
		return errors.Join(err, r.stopObserving())
	}
	r.markStart(r.PID)
	r.board.Write(r.first.Load().describe(r.start))
	r.countFrom.Store(int64(r.start))

	usage := countUsage(proc.Process(r.PID))
	stopTicking := r.startTicking(usage.look)
	if exited := r.waitAttached(ctx, pids); exited {
		r.warn(warning.ProgramExited, "The process exited while it was observed; "+
			"the figures cover the time up to then.")
	}
	exit := recording.Exit{At: mono.Now()}
	stopTicking()
	if r.trial != nil { // A trial has only this process.
		exit.Usage = usage.total()
	}
	helpers := r.board.stopGovernor()
	err := r.stopObserving()
	r.end(exit, helpers)
	return err
}

func (r *session) observeRunning(pids []int) error {
	r.countFrom.Store(math.MaxInt64)
	var targets []sampler.Target
	for _, pid := range pids {
		o := r.newObservation(pid)
		if err := r.observe(o, false); errors.Is(err, gc.ErrNoRuntime) {
			return noRuntimeError(pid, o.path)
		} else if err != nil {
			return err
		}
		targets = append(targets, sampler.Target{PID: pid})
	}
	return r.observeCPU(targets...)
}

// waitAttached returns when it is time to leave, and whether all processes left first.
func (r *session) waitAttached(ctx context.Context, pids []int) (exited bool) {
	var timeUp <-chan time.Time
	if r.Duration > 0 {
		timeUp = time.After(r.Duration)
	}
	leave, gone := context.WithCancel(ctx)
	defer gone()
	go func() {
		defer gone()
		for _, pid := range pids {
			proc.Process(pid).WaitExit(leave)
		}
	}()
	select {
	case <-timeUp:
	case <-r.Signals:
	case <-leave.Done():
		return ctx.Err() == nil
	}
	return false
}
