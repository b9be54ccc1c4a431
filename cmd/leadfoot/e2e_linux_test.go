package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"leadfoot/internal/test/testtarget"
)

// nobody is the user that tests stand in an ordinary user with, when they run as root.
const nobody = 65534

// An invocation is the leadfoot command, run in a folder of its own.
type invocation struct {
	*exec.Cmd
	t              *testing.T
	stdout, stderr bytes.Buffer
}

// invoke prepares "leadfoot run -o run.lfr" with further arguments.
func invoke(t *testing.T, args ...string) *invocation {
	t.Helper()
	v := &invocation{Cmd: exec.Command("leadfoot", append([]string{"run", "-o", "run.lfr"}, args...)...), t: t}
	v.Dir, v.Stdout, v.Stderr = testtarget.PublicDir(t), &v.stdout, &v.stderr
	v.Env = append(os.Environ(), "LEADFOOT_CONFIG_DIR="+v.Dir, "SUDO_UID=", "GODEBUG=", promptExit)
	v.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return v
}

// asOrdinaryUser drops root's privileges, if the test has them.
func (v *invocation) asOrdinaryUser() {
	v.t.Helper()
	if os.Geteuid() != 0 {
		return
	}
	binary, err := os.ReadFile(v.Path)
	if err != nil {
		v.t.Fatal(err)
	}
	v.Path = filepath.Join(v.Dir, "leadfoot")
	syscall.ForkLock.RLock() // A fork with the file open would make it "text file busy".
	err = os.WriteFile(v.Path, binary, 0o755)
	syscall.ForkLock.RUnlock()
	if err != nil {
		v.t.Fatal(err)
	}
	v.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
}

// finish starts the command if need be, and waits for it to end with a status.
func (v *invocation) finish(want int) {
	v.t.Helper()
	run := v.Wait
	if v.Process == nil {
		run = v.Run
	}
	err := run()
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		v.t.Fatal(err)
	}
	if got := v.ProcessState.ExitCode(); got != want {
		v.t.Fatalf("exit status %d, want %d\n%s%s", got, want, &v.stdout, &v.stderr)
	}
}

// startUntilReady starts a command whose program prints "ready". It returns the
// program's input, and the rest of its output.
func (v *invocation) startUntilReady() (io.WriteCloser, *bufio.Reader) {
	v.t.Helper()
	stdin, input, err := os.Pipe()
	if err != nil {
		v.t.Fatal(err)
	}
	output, stdout, err := os.Pipe()
	if err != nil {
		v.t.Fatal(err)
	}
	v.Stdin, v.Stdout = stdin, stdout
	if err := errors.Join(v.Start(), stdin.Close(), stdout.Close()); err != nil {
		v.t.Fatal(err)
	}
	v.t.Cleanup(func() { _, _ = input.Close(), output.Close() })
	lines := bufio.NewReader(output)
	if line, err := lines.ReadString('\n'); line != "ready\n" {
		v.t.Fatalf("the program printed %q, %v; leadfoot ended with %v\n%s", line, err, v.Wait(), &v.stderr)
	}
	return input, lines
}

func awaitFor(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// runJSON holds the fields of a run's report that these tests look at.
type runJSON struct {
	Source, Events string
	DurationS      float64  `json:"duration_s"`
	EnergyJ        *float64 `json:"energy_j"`
	MissedCycles   int      `json:"missed_cycles"`
	Cycles         []struct {
		Number    int
		StartS    float64  `json:"start_s"`
		DurationS float64  `json:"duration_s"`
		EnergyJ   *float64 `json:"energy_j"`
		Forced    bool
	}
	Split struct {
		ApplicationJ float64 `json:"application_j"`
	}
	Metrics  []struct{ Value *float64 }
	Warnings []struct{ Code, Message string }
}

// counted includes the cycles that polling counted and did not see.
func (r runJSON) counted() int { return len(r.Cycles) + r.MissedCycles }

func (r runJSON) warns(code string) bool {
	for _, w := range r.Warnings {
		if w.Code == code {
			return true
		}
	}
	return false
}

func (v *invocation) report() runJSON {
	v.t.Helper()
	var stdout, stderr bytes.Buffer
	if status := execute([]string{
		"report", "--format", "json", filepath.Join(v.Dir, "run.lfr"),
	}, nil, &stdout, &stderr); status != 0 {
		v.t.Fatalf("report: status %d: %s", status, &stderr)
	}
	var r runJSON
	if err := json.Unmarshal(stdout.Bytes(), &r); err != nil {
		v.t.Fatal(err)
	}
	return r
}

// printed returns the number after a word at the start of a line of text.
func printed(t *testing.T, text, word string) int {
	t.Helper()
	m := regexp.MustCompile(`(?m)^` + word + ` (\d+)$`).FindStringSubmatch(text)
	if m == nil {
		t.Fatalf("no line %q in:\n%s", word+" N", text)
	}
	n, err := strconv.Atoi(m[1])
	if err != nil {
		t.Fatal(err)
	}
	return n
}

func readAll(t *testing.T, r io.Reader) string {
	t.Helper()
	var text strings.Builder
	if _, err := io.Copy(&text, r); err != nil {
		t.Fatal(err)
	}
	return text.String()
}
