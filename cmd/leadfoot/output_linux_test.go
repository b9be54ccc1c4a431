package main

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"leadfoot/internal/test/testenv"
	"leadfoot/recording"
)

// replacers each replace the file old, from the files that madeInputs makes.
var replacers = map[string]string{
	"run":       "leadfoot run --force -o old true",
	"report":    "leadfoot report $in/in.lfr --format html --force -o old",
	"diff":      "leadfoot diff $in/in.lfr $in/in.lfr --format html --force -o old",
	"import":    "leadfoot import --gctrace $in/gc.log --force -o old",
	"calibrate": "leadfoot calibrate --force --file old $in/0mA.csv $in/500mA.csv",
}

const madeInputs = `in=$PWD; mkdir disk
	for i in $(seq 20); do echo $((i % 2)) >>0mA.csv; echo $((100 + i % 2)) >>500mA.csv; done
	echo 'gc 1 @0.100s 1%: 0.1+1+0.1 ms clock, 0.1+0/1/0+0.1 ms cpu, 4->4->1 MB,' \
		'4 MB goal, 0 MB stacks, 0 MB globals, 2 P' >gc.log
	`

func TestAFullDiskKeepsTheOldFile(t *testing.T) {
	t.Parallel()
	testenv.NeedRoot(t, "mounting a small file system")
	for name, command := range replacers {
		t.Run(name, func(t *testing.T) {
			v := inShell(t, madeInputs+`mount -t tmpfs -o size=1 none disk; cd disk; echo precious >old
				! `+command+` >&2; head -c 100 old; ls -A`)
			v.SysProcAttr.Unshareflags = syscall.CLONE_NEWNS
			v.finish(0)
			if v.stdout.String() != "precious\nold\n" ||
				!strings.Contains(v.stderr.String(), "no space left on device") {
				t.Errorf("%q\n%s", &v.stdout, &v.stderr)
			}
		})
	}
}

func TestAReplacedFileKeepsItsModeAndOwner(t *testing.T) {
	t.Parallel()
	testenv.NeedRoot(t, "giving a file away")
	for name, command := range replacers {
		t.Run(name, func(t *testing.T) {
			v := inShell(t, madeInputs+`cd disk; touch old; chmod 600 old; chown 1234:5678 old
				`+command+` >&2; test -s old; stat -c '%a %u:%g' old; ls -A`)
			if v.finish(0); v.stdout.String() != "600 1234:5678\nold\n" {
				t.Errorf("%q", &v.stdout)
			}
		})
	}
}

func TestARunThatFillsTheDiskKeepsBothRecordings(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	testenv.NeedRoot(t, "mounting a small file system")
	// The program fills the disk once the recording has begun, and then outlasts its first page.
	v := inShell(t, `mkdir disk; mount -t tmpfs -o size=64k none disk; cd disk; echo precious >old
		! leadfoot run --force -o old -- sh -c 'until test -s old; do sleep 0.05; done; cat /dev/zero >filler; sleep 2'
		head -c 100 old; leadfoot report old.partial-* >&2`)
	v.SysProcAttr.Unshareflags = syscall.CLONE_NEWNS
	if v.finish(0); v.stdout.String() != "precious\n" || !strings.Contains(v.stderr.String(), "old was not replaced") {
		t.Errorf("%q\n%s", &v.stdout, &v.stderr)
	}
}

func TestAKilledRunLeavesBothRecordings(t *testing.T) {
	t.Parallel()
	v := invoke(t, "--force", "--", "sh", "-c", "echo ready; exec cat")
	path := filepath.Join(v.Dir, "run.lfr")
	noError(t, os.WriteFile(path, []byte("precious"), 0o644))
	input, _ := v.startUntilReady()
	readable := func() bool {
		f, err := recording.Open(path)
		return err == nil && f.Close() == nil
	}
	awaitFor(t, "the new recording", readable)
	noError(t, v.Process.Kill(), input.Close())
	v.finish(-1)
	old, _ := filepath.Glob(path + ".old-*")
	if !readable() || len(old) != 1 || v.text(filepath.Base(old[0])) != "precious" {
		t.Errorf("the new one is readable: %v; old ones: %q", readable(), old)
	}
}
