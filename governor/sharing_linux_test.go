package governor

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"leadfoot/governor/internal/undo"
	"leadfoot/internal/goruntime/trigger"
	"leadfoot/internal/linux/proc"
	"leadfoot/internal/test/testboard"
	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testtarget"
	"leadfoot/recording"
	"leadfoot/sampler/gc"
)

const ceiling0, ceiling1, floor1 = "policy0/scaling_max_freq", "policy1/scaling_max_freq", "policy1/scaling_min_freq"

// share prepares a governor on a board that another program will change.
func share(t *testing.T, spec string) (session, string) {
	t.Helper()
	s, root := session{tape: &tape{}}, testboard.New(t)
	var err error
	s.Governor, err = Prepare(Options{Root: root, Spec: mustParse(t, spec)}, s.tape)
	must(t, err)
	t.Cleanup(func() { must(t, s.Stop()) })
	return s, root
}

func wantValue(t *testing.T, root, name, want string) {
	t.Helper()
	if got := testboard.Get(root, name); got != want {
		t.Errorf("%s holds %s, want %s", name, got, want)
	}
}

// freeze stops the governor's process between two of its writes. The kernel has
// no way to save a write of another program's that falls inside one.
func (s session) freeze(t *testing.T) (thaw func()) {
	t.Helper()
	pid := s.child.cmd.Process.Pid
	governor := proc.Process(pid)
	runs := func(tid int) bool { stat, _ := governor.ThreadStat(tid); return stat.State != 'T' }
	underWay := func(r undo.Request) bool { return r.KHz != r.NextKHz }
	thaw = func() { must(t, syscall.Kill(pid, syscall.SIGCONT)) }
	testboard.Await(t, "a moment between writes", func() bool {
		must(t, syscall.Kill(pid, syscall.SIGSTOP))
		testboard.Await(t, "the governor to stop", func() bool {
			threads, err := governor.Threads()
			return err == nil && !slices.ContainsFunc(threads, runs)
		})
		writing := slices.ContainsFunc(undo.ReadRequests(s.tree), underWay)
		if writing {
			thaw()
		}
		return !writing
	})
	return thaw
}

func TestAnotherProgramsLimitStands(t *testing.T) {
	if testing.Short() {
		t.Skip("it governs a real program for seconds")
	}
	churn := testtarget.Churn(t, testtarget.Options{})
	for _, c := range []struct{ spec, file, ours, theirs string }{
		{"cap:900MHz", ceiling1, "900000", "600000"},
		{"cap:900MHz", ceiling1, "900000", "1200000"},
		{"cap:900MHz", ceiling1, "900000", "900000"},
		{"always:900MHz", ceiling1, "900000", "600000"},
		{"always:900MHz", ceiling1, "900000", "900000"},
		{"boost", floor1, "1800000", "900000"},
	} {
		t.Run(c.spec+" "+c.theirs, func(t *testing.T) {
			t.Parallel()
			s, root := share(t, c.spec)
			s.govern(t, churn, gc.Options{Source: trigger.Poll})
			awaitValue(t, root, c.file, c.ours)
			thaw := s.freeze(t)
			testboard.Set(t, root, c.file, c.theirs)
			thaw()
			// The other domain is still governed, which shows that cycles go by.
			seen := len(all[recording.Limit](s.tape))
			testboard.Await(t, "more limits", func() bool {
				wantValue(t, root, c.file, c.theirs)
				return t.Failed() || c.spec == "always:900MHz" || len(all[recording.Limit](s.tape)) > seen+60
			})
			must(t, s.Stop())
			wantValue(t, root, c.file, c.theirs)
			wantValue(t, root, ceiling0, "1200000")
			if s.warning("limit_taken") == "" || testboard.Journalled(root) {
				t.Errorf("journal left: %v; warnings: %v", testboard.Journalled(root), all[recording.Warning](s.tape))
			}
		})
	}
}

func TestACeilingLoweredBeforeTheStartIsTheBoardsOwn(t *testing.T) {
	s, root := share(t, "always:900MHz")
	testboard.Set(t, root, ceiling1, "1200000")
	must(t, s.Start(0, nil))
	wantValue(t, root, ceiling1, "900000")
	must(t, s.Stop())
	wantValue(t, root, ceiling1, "1200000")
}

func TestRestoreLeavesAnotherProgramsLimit(t *testing.T) {
	for name, c := range map[string]struct{ cooling, want string }{
		"another program": {"0", "600000"},
		// The limit in effect is then the kernel's, and ours is still behind it.
		"heat": {"1", "1800000"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, root := share(t, "always:900MHz")
			must(t, s.Start(0, nil))
			// A copy of the board is what a kill of both processes would leave.
			killed := filepath.Join(t.TempDir(), "root")
			must(t, errors.Join(os.CopyFS(killed, os.DirFS(root)), s.Stop()))
			testboard.Set(t, killed, cooler+"type", "cpufreq-cpu1")
			testboard.Set(t, killed, cooler+"cur_state", c.cooling)
			testboard.Set(t, killed, ceiling1, "600000")
			_, err := Restore(killed)
			must(t, err)
			wantValue(t, killed, ceiling1, c.want)
			wantValue(t, killed, ceiling0, "1200000")
		})
	}
}

func TestAStoppedProgramLeavesNoLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("it governs a real program for seconds")
	}
	churn := testtarget.Churn(t, testtarget.Options{})
	for _, c := range []struct{ spec, source, file, free string }{
		{"cap:900MHz", trigger.Poll, ceiling1, "1800000"},
		{"cap:900MHz", trigger.Watch, ceiling1, "1800000"},
		{"cap:900MHz,sweep", trigger.EBPF, ceiling1, "1800000"},
		{"cap:900MHz,via=userspace", trigger.Poll, "policy1/scaling_setspeed", "1800000"},
		{"midpoint:600MHz", trigger.Poll, ceiling1, "1800000"},
		{"boost", trigger.Poll, floor1, "600000"},
		{"always:900MHz", "", ceiling1, "1800000"},
	} {
		t.Run(c.spec+" "+c.source, func(t *testing.T) {
			t.Parallel()
			root := testboard.New(t)
			s := prepare(t, root, c.spec)
			var pid int
			if c.source == "" {
				pid, _ = follow(t, churn, gc.Options{Source: trigger.Poll}, s.tape)
				must(t, s.Start(pid, nil))
			} else {
				pid = s.govern(t, churn, gc.Options{Source: c.source})
			}
			defer func() { must(t, syscall.Kill(pid, syscall.SIGCONT)) }()
			limited := func() bool { return testboard.Get(root, c.file) != c.free }
			// Several stops, since one may fall just after a cycle's end.
			for range 3 {
				testboard.Await(t, "a limit", limited)
				must(t, syscall.Kill(pid, syscall.SIGSTOP))
				awaitValue(t, root, c.file, c.free)
				must(t, syscall.Kill(pid, syscall.SIGCONT))
			}
			testboard.Await(t, "a limit after the stops", limited)
		})
	}
}

func TestEveryThreadOfTheGovernorHasOnePriority(t *testing.T) {
	s := prepare(t, testboard.New(t), "always:900MHz")
	must(t, s.Start(0, nil))
	if why := s.child.ready.NoRealTime; why != "" {
		t.Skip("no real-time priority: " + why)
	}
	governor := proc.Process(s.child.cmd.Process.Pid)
	threads, err := governor.Threads()
	if must(t, err); len(threads) < 2 || !slices.Contains(governor.Command(), raised) {
		t.Errorf("threads %v of %q were not born with their priority", threads, governor.Command())
	}
	for _, tid := range threads {
		attr, err := unix.SchedGetAttr(tid, 0)
		if must(t, err); attr.Policy != unix.SCHED_FIFO || attr.Priority != priority {
			t.Errorf("thread %d has %+v", tid, attr)
		}
	}
}

func TestUnderSudoTheGovernorWritesAUsersTreeAsTheUser(t *testing.T) {
	testenv.NeedRoot(t, "acting as another user")
	const nobody = 65534
	root := testboard.New(t)
	must(t, filepath.WalkDir(filepath.Dir(root), func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Chown(path, nobody, nobody))
	}))
	t.Setenv("LEADFOOT_AS_ROOT", "")
	t.Setenv("SUDO_UID", strconv.Itoa(nobody))
	t.Setenv("SUDO_GID", strconv.Itoa(nobody))
	must(t, prepare(t, root, "always:900MHz").Start(0, nil))
	// Only the governor's own process makes this file.
	info, err := os.Stat(filepath.Join(root, "run/leadfoot/requests"))
	if must(t, err); info.Sys().(*syscall.Stat_t).Uid != nobody {
		t.Errorf("it was made by user %d", info.Sys().(*syscall.Stat_t).Uid)
	}
}
