package run

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/proc"
	"leadfoot/recording"
	"leadfoot/sampler/gc"
)

// To read the name of every process at each look would cost more than all the observing. So a process is
// examined at each look while it is young, when a wrapper is likely to become the program, and then seldom.
const (
	youngFor     = 3 * time.Second
	examineEvery = 30 * time.Second
	// While the service runs, new processes are looked for after listEvery, and old ones after reexamineEvery.
	listEvery      = 5 * time.Second
	reexamineEvery = 5 * time.Minute
)

// A service finds the processes of one program, now and after restarts.
type service struct {
	name string
	// pid is the process that the user named, or zero. Its successor must have the same arguments, because
	// one file, such as java, can run many services.
	pid       int
	arguments []string

	known  map[int]*sighting
	listed recording.Time
}

// A sighting is what is known of a process.
type sighting struct {
	// first is zero for a process that ran before we did.
	first, nextLook recording.Time
	failures        int
	// replaced is set once it has loaded another program.
	replaced bool
}

func newService(pid int, name string) (*service, error) {
	s := &service{name: name, pid: pid, known: map[int]*sighting{}}
	for _, pid := range allProcesses() {
		s.known[pid] = &sighting{}
	}
	if pid == 0 {
		if strings.Contains(name, "/") {
			return nil, fmt.Errorf("--match takes the name of the program's file without its folder, such as %q",
				filepath.Base(name))
		}
		return s, nil
	}
	p := proc.Process(pid)
	if err := checkPID(pid); err != nil {
		return nil, err
	} else if pid == os.Getpid() || !gc.HasRuntime(pid) {
		return nil, noRuntimeError(pid, p.Program())
	}
	s.name, s.arguments = filepath.Base(p.Program()), argumentsOf(p)
	return s, nil
}

func argumentsOf(p proc.Process) []string {
	command := p.Command()
	return command[min(1, len(command)):]
}

// find returns the processes that should be followed besides those that are.
func (s *service) find(followed []int) (found []int) {
	now, wait := mono.Now(), examineEvery
	if len(followed) > 0 {
		if wait = reexamineEvery; now.Sub(s.listed) < listEvery {
			return nil
		}
	}
	s.listed = now
	all := allProcesses()
	maps.DeleteFunc(s.known, func(pid int, _ *sighting) bool {
		_, exists := slices.BinarySearch(all, pid)
		return !exists
	})
	for _, pid := range all {
		if s.known[pid] == nil {
			s.known[pid] = &sighting{first: now}
		}
		seen := s.known[pid]
		if now < seen.nextLook || slices.Contains(followed, pid) {
			continue
		}
		if s.pid != 0 && len(followed)+len(found) > 0 {
			continue // It stays due, in case it is a successor that has started early.
		}
		if s.isOurs(pid) {
			found = append(found, pid)
		} else if now.Sub(seen.first) > youngFor {
			seen.nextLook = now.Add(wait)
		}
	}
	return found
}

func (s *service) isOurs(pid int) bool {
	if s.pid == 0 || pid == s.pid {
		return isNamed(pid, s.name)
	}
	return s.isNew(pid) && isNamed(pid, s.name) && slices.Equal(argumentsOf(proc.Process(pid)), s.arguments)
}

// isNew reports whether a process's program started after we did, so that all its cycles count.
func (s *service) isNew(pid int) bool { return s.known[pid].first != 0 || s.known[pid].replaced }

// ended notes that a process's program has ended. If the process is still there, it runs another.
func (s *service) ended(pid int) {
	if s.listed = 0; s.known[pid] != nil {
		s.known[pid].replaced = true
	}
	for _, seen := range s.known {
		seen.nextLook = 0
	}
}

// failed puts off the next attempt on a process, and reports whether it is time to tell the user.
// One that has just started may need a second attempt.
func (s *service) failed(pid int) (tell bool) {
	seen := s.known[pid]
	if seen.failures++; seen.failures > 1 {
		seen.nextLook = mono.Now().Add(examineEvery)
	}
	return seen.failures == 2
}

// waiting says what is waited for.
func (s *service) waiting() string {
	if s.pid != 0 {
		return fmt.Sprintf("Waiting for %q to start again with the same arguments.", s.name)
	}
	message := fmt.Sprintf("Waiting for a Go program or a JVM named %q to start.", s.name)
	if os.Geteuid() != 0 {
		message += " If it is running as another user, use sudo."
	}
	return message
}
