package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"leadfoot/analysis"
	"leadfoot/internal/test/testboard"
	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testssh"
	"leadfoot/internal/test/testtarget"
)

// startBoard starts an sshd whose board has a copy of Leadfoot already.
func startBoard(t *testing.T, o testssh.Options) *testssh.Server {
	t.Helper()
	skipIfShort(t)
	var err error
	if o.Leadfoot, err = exec.LookPath("leadfoot"); err != nil {
		t.Fatal(err)
	}
	return testssh.Start(t, o)
}

// invokeOn prepares a command for the board. That of run records in run.lfr.
func invokeOn(t *testing.T, board *testssh.Server, command string, args ...string) *invocation {
	t.Helper()
	v := invoke(t)
	if command != "run" {
		v.Args = []string{v.Args[0], command}
	}
	v.Args = slices.Concat(v.Args, []string{"--on", testssh.Host, "--ssh", board.SSH}, args)
	return v
}

func (v *invocation) wantMessage(parts ...string) {
	v.t.Helper()
	for _, part := range parts {
		if !strings.Contains(v.stderr.String(), part) {
			v.t.Errorf("no %q in:\n%s", part, &v.stderr)
		}
	}
}

func (v *invocation) writeFile(name, text string) {
	v.t.Helper()
	if err := os.WriteFile(filepath.Join(v.Dir, name), []byte(text), 0o755); err != nil {
		v.t.Fatal(err)
	}
}

func TestRemoteRunCopiesOnceAndMendsADamagedCopy(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	board, churn := testssh.Start(t, testssh.Options{}), testtarget.Churn(t, testtarget.Options{})
	measure := func() (copied bool) {
		v := invokeOn(t, board, "run", "--", churn, "-cycles=3", "-live=1")
		v.Env = append(v.Env, "GOGC=123")
		v.finish(0)
		if got, want := v.report().counted(), printed(t, v.stdout.String(), "numgc"); got < want {
			t.Errorf("%d cycles, and the runtime counts %d", got, want)
		}
		v.wantMessage("\n"+churn+" -cycles=3", "GOGC=123")
		return strings.Contains(v.stderr.String(), "Copying Leadfoot")
	}
	first, second := measure(), measure()
	copies, _ := filepath.Glob(filepath.Join(board.Copies(), "*", "*"))
	awaitFor(t, "the board's processes to end", func() bool { return len(board.Processes()) == 0 })
	for _, path := range copies {
		if err := os.Truncate(path, 1000); err != nil { // As after a power cut.
			t.Fatal(err)
		}
	}
	if third := measure(); !first || second || !third || len(copies) != 2 {
		t.Errorf("Leadfoot was copied: %v, %v, %v. The board has %q", first, second, third, copies)
	}
}

func TestRemoteRunPassesAllAsItIs(t *testing.T) {
	t.Parallel()
	board := startBoard(t, testssh.Options{})
	args := []string{"a b", "", "'\"\\", "$HOME `id` ; * \n", "\xff"}
	input := strings.Repeat("\x00\r\n~.\xfe", 100_000)
	v := invokeOn(t, board, "run", append([]string{"-q", "--", "./my script"}, args...)...)
	v.writeFile("my script", "#!/bin/sh\ncat; printf '%s|' \"$@\" >&2; exit 7\n")
	v.Stdin = strings.NewReader(input)
	v.finish(7)
	if v.stdout.String() != input || v.stderr.String() != strings.Join(args, "|")+"|" {
		t.Errorf("%d of %d bytes came back, and the arguments were %q", v.stdout.Len(), len(input), &v.stderr)
	}

	profile, err := os.ReadFile("../../boards/profiles/pi4.toml")
	if err != nil {
		t.Fatal(err)
	}
	v = invokeOn(t, board, "run", "--board=sim:mine.toml", "--", "true")
	v.writeFile("mine.toml", string(profile))
	v.finish(0)
	v.wantMessage("Simulated on sim:mine.toml")

	invokeOn(t, board, "run", "--", "no-such-program").finish(127)
	v = invokeOn(t, board, "run", "--", "./app")
	v.writeFile("app", "MZ is how a program for Windows starts")
	v.finish(126)
	v.wantMessage("build it with CGO_ENABLED=0 GOOS=linux GOARCH=")
}

func TestRemoteRunPassesSignals(t *testing.T) {
	t.Parallel()
	testenv.Unignore(syscall.SIGINT)
	board := startBoard(t, testssh.Options{})
	for _, sig := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGUSR1} {
		v := invokeOn(t, board, "run", "--", "sh", "-c", "echo ready; exec cat")
		v.startUntilReady()
		// As from a terminal, it reaches ssh too.
		if err := syscall.Kill(-v.Process.Pid, sig); err != nil {
			t.Fatal(err)
		}
		if v.finish(128 + int(sig)); !v.report().warns("program_signalled") {
			t.Errorf("the recording does not tell of %v", sig)
		}
	}
}

func TestRemoteExperimentResumesAfterALostLink(t *testing.T) {
	t.Parallel()
	board, dir := startBoard(t, testssh.Options{}), t.TempDir()
	input, pinned := filepath.Join(dir, "input"), filepath.Join(board.Home, "pinned")
	if err := errors.Join(os.WriteFile(input, []byte("data\n"), 0o644), os.WriteFile(pinned, nil, 0o644)); err != nil {
		t.Fatal(err)
	}
	// Once, in the second round, this ends the Leadfoot on the board that runs it.
	const prepare = `cd; test $LEADFOOT_ROUND != 2 || test -e cut || { touch cut; kill $PPID; sleep 60; }`
	experiment := func(status int) *invocation {
		v := invokeOn(t, board, "ab", "-o", filepath.Join(dir, "out"), "--rounds=3", "--warmup=0", "--arm=GOGC=400",
			"--input", pinned, "--prepare", prepare, "--", "sh", "-c", `read word; echo "$word$GOGC" >>~/seen`)
		stdin, err := os.Open(input)
		if err != nil {
			t.Fatal(err)
		}
		defer stdin.Close() //nolint:errcheck // It is only read.
		v.Stdin = stdin
		v.finish(status)
		return v
	}
	experiment(1).wantMessage("the link to board is lost", "2 of 6 runs are kept", "repeat the command to resume")
	experiment(0).wantMessage("2 of 6 runs are done")
	seen, err := os.ReadFile(filepath.Join(board.Home, "seen"))
	runs := slices.Sorted(slices.Values(strings.Fields(string(seen))))
	if want := strings.Fields("data data data data400 data400 data400"); err != nil || !slices.Equal(runs, want) {
		t.Errorf("the runs saw %q, %v", runs, err)
	}
}

// The board's clock is far from ours, so marks that were not moved to it would lie outside the run.
func TestRemoteServiceGetsItsLoadFromHere(t *testing.T) {
	t.Parallel()
	board := startFarBoard(t, testssh.Options{})
	v := invokeOn(t, board, "ab", "-o", "out", "--rounds=3", "--warmup=0", "--arm=GOGC=400", "--ready=log:^up$",
		"--load", `test -z "$LF_TEST_BOARD" && sleep 0.2 && echo 50 done`, `--ops=(\d+) done`,
		"--", "sh", "-c", "echo up; exec sleep 600")
	v.finish(0)
	e, err := analysis.AnalyzeExperiment(filepath.Join(v.Dir, "out"))
	if err != nil {
		t.Fatal(err)
	}
	for _, arm := range e.Arms {
		if arm.Runs != 3 || *arm.TimeS < 0.19 || *arm.TimeS > 100 {
			t.Errorf("%+v\n%s", arm, &v.stdout)
		}
	}

	v = invokeOn(t, board, "ab", "--arm=GOGC=400", "--ready=false", "--ready-timeout=50ms", "--load=true",
		"--", "sleep", "600")
	v.finish(1)
	v.wantMessage("give them the board's address")
}

func TestRemoteDoctorAndMetrics(t *testing.T) {
	t.Parallel()
	board := startBoard(t, testssh.Options{})
	v := invokeOn(t, board, "doctor", "--meter", "nonsense")
	if v.finish(1); !strings.Contains(v.stdout.String(), "FAIL  meter") {
		t.Error(&v.stdout)
	}
	v.wantMessage("on board: this machine is not ready")

	v = invokeOn(t, board, "run", "--dry-run", "--metric", "allocations", "--",
		testtarget.Churn(t, testtarget.Options{}))
	if v.finish(0); !strings.Contains(v.stdout.String(), "runtime.mallocgc") {
		t.Error(&v.stdout)
	}
}

func TestRemoteLinksTakeTurns(t *testing.T) {
	t.Parallel()
	board := startBoard(t, testssh.Options{})
	first := invokeOn(t, board, "run", "--", "sh", "-c", "echo ready; cat; touch ~/first")
	input, _ := first.startUntilReady()
	second := invokeOn(t, board, "run", "--", "sh", "-c", "test -e ~/first")
	second.Stderr = nil
	messages, err := second.StderrPipe()
	if err = errors.Join(err, second.Start()); err != nil {
		t.Fatal(err)
	}
	if line, err := bufio.NewReader(messages).ReadString('\n'); !strings.Contains(line, "Waiting for it to finish") {
		t.Errorf("the second said %q, %v", line, err)
	}
	_ = input.Close()
	first.finish(0)
	second.finish(0)
}

func TestRemoteLoginFaults(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	for want, spoil := range map[string]func(*testssh.Server){
		"board refused your key":                  func(s *testssh.Server) { s.Write("authorized_keys", "") },
		"ssh does not know the host key of board": func(s *testssh.Server) { s.Write("known_hosts", "") },
		"the host key of board has changed": func(s *testssh.Server) {
			s.Write("known_hosts", testssh.Host+" "+s.NewKey("old_key"))
		},
		"ended before a shell there answered (exit status 1)": func(s *testssh.Server) { s.SSH = "false" },
	} {
		board := testssh.Start(t, testssh.Options{})
		spoil(board)
		v := invokeOn(t, board, "run", "--", "true")
		v.finish(125)
		v.wantMessage(want)
	}
}

func TestRemoteUnknownHost(t *testing.T) {
	t.Parallel()
	testenv.NeedRoot(t, "a network namespace")
	// In a namespace without any network, the question for the name goes nowhere.
	ssh := "unshare --net " + testssh.Start(t, testssh.Options{}).SSH
	v := invoke(t, "--on", "board.invalid", "--ssh", ssh, "--", "true")
	v.finish(125)
	v.wantMessage("no host is called board.invalid")
}

// afterMounting starts sshd with mounts of its own, which the script makes, and with no network but its connection.
func afterMounting(t *testing.T, script string) []string {
	t.Helper()
	testenv.NeedRoot(t, "a mount namespace")
	return []string{"unshare", "--mount", "--net", "sh", "-c", script + ` && exec "$@"`, "sh"}
}

func TestRemoteFullDisk(t *testing.T) {
	t.Parallel()
	churn, cache := testtarget.Churn(t, testtarget.Options{}), t.TempDir()
	small := "mount -t tmpfs -o size=600k small " + cache
	roomy := startBoard(t, testssh.Options{})
	for what, script := range map[string]string{
		"Leadfoot":           small,
		filepath.Base(churn): fmt.Sprintf("%s && cp -Rs %s/.cache/leadfoot %s", small, roomy.Home, cache),
	} {
		board := testssh.Start(t, testssh.Options{
			Under: afterMounting(t, script), Env: []string{"XDG_CACHE_HOME=" + cache},
		})
		v := invokeOn(t, board, "ab", "--arm=GOGC=400", "--", churn)
		v.finish(1)
		v.wantMessage("the disk of board is full, so " + what + " could not be copied")
	}
}

// The board has a user of its own, and the real sudo with one rule.
func TestRemoteSudo(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("sudo"); err != nil {
		testenv.Unavailable(t, "it needs sudo")
	}
	const uid = 60123
	boardWith := func(rule string) *testssh.Server {
		etc := t.TempDir()
		board := startBoard(t, testssh.Options{Under: afterMounting(t,
			"for name in passwd shadow sudoers; do mount --bind "+etc+"/$name /etc/$name || exit; done")})
		for name, text := range map[string]string{
			"passwd":  fmt.Sprintf("root:x:0:0::/:/bin/sh\nsshd:x:1:1::/:/bin/false\npi:x:%d:%[1]d::/:/bin/sh\n", uid),
			"shadow":  "root:*:1::::::\npi:*:1::::::\n",
			"sudoers": "Defaults !fqdn, !syslog\n" + rule + "\n",
		} {
			if err := os.WriteFile(filepath.Join(etc, name), []byte(text), 0o444); err != nil {
				t.Fatal(err)
			}
		}
		for _, dir := range []string{board.Dir, filepath.Dir(board.Dir)} {
			if err := os.Chmod(dir, 0o755); err != nil {
				t.Fatal(err)
			}
		}
		if err := exec.Command("chown", "-R", fmt.Sprint(uid), board.Home).Run(); err != nil {
			t.Fatal(err)
		}
		board.SSH += " -l pi"
		return board
	}
	root := testboard.New(t)
	capped := []string{"--root", root, "--meter=none", "--policy=always:900MHz", "--", "id", "-u"}

	v := invokeOn(t, boardWith("pi ALL=(ALL) ALL"), "run", capped...)
	v.finish(125)
	v.wantMessage("sudo on board wants a password", "pi ALL=(ALL) NOPASSWD: ALL")

	// The program is the user's, and its parent is root's.
	v = invokeOn(t, boardWith("pi ALL=(ALL) NOPASSWD: ALL"), "run", "--", "sh", "-c", "id -u; stat -c %u /proc/$PPID")
	if v.finish(0); v.stdout.String() != fmt.Sprintf("%d\n0\n", uid) {
		t.Errorf("the users are %q", &v.stdout)
	}
}

func TestRemoteWithoutABuildForTheBoard(t *testing.T) {
	t.Parallel()
	tools := t.TempDir()
	board := startBoard(t, testssh.Options{Env: []string{"PATH=" + tools + ":/usr/bin:/bin"}})
	if err := os.WriteFile(filepath.Join(tools, "uname"), []byte("#!/bin/sh\necho Linux armv6l\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	v := invokeOn(t, board, "doctor")
	v.finish(1)
	v.wantMessage("for linux/arm, and neither side has that build", "GOARCH=arm GOARM=6 go build -o "+v.Dir, "_armv6")
}
