//go:build slow

package main

import (
	"bytes"
	"context"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"leadfoot/internal/test/testboard"
	"leadfoot/internal/test/testmonitor"
)

// notRun has the starts of the commands that cannot run here, each with the reason. testdata/guides/bin has the
// stand-ins for others.
var notRun = map[string]string{
	"sudo dpkg ":   "it needs a release; scripts/check-release installs and removes the package",
	"scripts/test": "it is what runs this test",
}

// guideBoards names the boards on which a guide is followed. Any other guide is followed on a PC.
var guideBoards = map[string][]string{"docs/pi.md": testboard.Pis, "docs/dragonboard.md": testboard.DragonBoards}

// TestSlowGuides follows the README and each guide in a sandbox of its own, in which this test is started again.
func TestSlowGuides(t *testing.T) {
	if guide := os.Getenv("GUIDE"); guide != "" && os.Getenv("HOME") == sandboxHome {
		newReader(t, readPage(t, filepath.Join("../..", guide)), os.Getenv("BOARD")).follow()
		return
	}
	args := sandbox(t)
	var running sync.WaitGroup
	turns := make(chan struct{}, 4) // The commands mostly wait, so several guides share a core.
	for _, guide := range guides(t) {
		boards := guideBoards[guide]
		if boards == nil {
			boards = []string{""}
		}
		for _, board := range boards {
			running.Go(func() {
				turns <- struct{}{}
				defer func() { <-turns }()
				t.Run(strings.TrimSpace(filepath.Base(guide)+" "+board), func(t *testing.T) {
					out, err := exec.Command(args[0], slices.Concat(args[1:len(args)-1], []string{
						"env", "GUIDE=" + guide, "BOARD=" + board, sandboxTools + "/test",
						"-test.run=^TestSlowGuides$", "-test.v", "-test.timeout=20m",
					})...).CombinedOutput()
					t.Logf("%s", out)
					noError(t, err)
					if bytes.Contains(out, []byte("--- SKIP: TestSlowGuides")) {
						t.Skip("the guide was not followed to its end")
					}
					if !bytes.Contains(out, []byte("--- PASS: TestSlowGuides")) {
						t.Error("the guide was not followed")
					}
				})
			})
		}
	}
	running.Wait()
}

// A reader does what a page says.
type reader struct {
	t    *testing.T
	page string
	// board is the board that the page is about, or empty. root is its fixture, or else that of a Pi 4.
	board, root string
	// dir is the working folder.
	dir string
	// measures is set once the settings or the board give a meter.
	measures bool
	// background holds what ends the service and the monitor.
	background map[string]func()
}

func (r *reader) follow() {
	steps, err := stepsOf(r.page)
	noError(r.t, err)
	found := testboard.Settings(r.root)
	requirePutBack := func(by string) {
		if r.background["monitor"] == nil && !maps.Equal(found, testboard.Settings(r.root)) {
			r.t.Fatalf("FAULT: the board's settings are left changed by: %s", by)
		}
	}
	for _, s := range steps {
		switch {
		case strings.Contains(s.Heading, "Pi 5") && r.board != "" && r.board != "pi5": // It is for another board.
		case s.File != "":
			r.save(s.File, s.Text)
		default:
			r.enter(s.Text)
			requirePutBack(s.Text)
		}
	}
	r.stop("monitor")
	r.stop("service")
	requirePutBack("monitor")
}

// shorter has the changes that make a command brief, where briefSettings cannot.
var shorter = [][2]string{
	{`--duration \d+[smh]\b`, "--duration 1s"},
	{`(vegeta attack .*-duration) \d+s`, "$1 200ms"},
	{`(leadfoot tune) (?:--time \d+[smh] )?`, `$1 --time "$$TUNE_TIME" `},
	{`(leadfoot (?:ab|tune)) (.*--pid)`, "$1 --block 200ms $2"},
	{`--until `, "--rounds 6 --until "},
}

const briefSettings = `
idle = "100ms"
warmup = 0
[ab]
rounds = 3
[model]
rounds = 3
[bench]
benchtime = "20ms"
time = "5s"
[calibrate]
duration = "2s"
meter = "` + serialMeter + `"
`

func shorten(text string) string {
	for _, change := range shorter {
		text = regexp.MustCompile(change[0]).ReplaceAllString(text, change[1])
	}
	return text
}

func (r *reader) save(name, text string) {
	r.t.Logf("%s:\n%s", name, text)
	if strings.HasPrefix(name, "~/") && strings.Contains(text, "meter =") {
		r.measures = true
	}
	r.write(name, r.replaceMeters(text, "\nroot = %q"))
}

// write makes a file, whose name is as a page would give it.
func (r *reader) write(name, text string) {
	path := r.path(name)
	noError(r.t, os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o755))
}

func (r *reader) path(name string) string {
	if name = strings.Replace(name, "~", sandboxHome, 1); filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(r.dir, name)
}

var (
	trailingComment = regexp.MustCompile(`\s+# [^'"]*$|\s\s+# .*`)
	continuation    = regexp.MustCompile(`\s*\\\n\s*`)
	startsMonitor   = regexp.MustCompile(`leadfoot monitor|systemctl .*leadfoot-monitor`)
)

// enter runs a command of the page, and checks what it did.
func (r *reader) enter(written string) {
	line := continuation.ReplaceAllString(trailingComment.ReplaceAllString(written, ""), " ")
	for start, reason := range notRun {
		if strings.HasPrefix(line, start) {
			r.t.Logf("not run: %s\n%s", line, reason)
			return
		}
	}
	line = r.provide(r.replaceMeters(shorten(line), " --root %s"))
	if startsMonitor.MatchString(line) {
		r.startMonitor(line)
		return
	}
	began := time.Now()
	out, status := r.run(line)
	r.t.Logf("$ %s\n%s(%.1f s)", line, out, time.Since(began).Seconds())
	if !isRightStatus(line, out, status) {
		r.t.Errorf("FAULT: exit status %d from: %s", status, line)
		return
	}
	if err := r.check(line, out); err != nil {
		r.t.Errorf("FAULT: %v, after: %s", err, line)
	}
}

func (r *reader) command(ctx context.Context, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "bash", "-e", "-o", "pipefail", "-c", line)
	cmd.Dir, cmd.WaitDelay = r.dir, time.Minute
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	if strings.Contains(line, "leadfoot calibrate") {
		cmd.Stdin = strings.NewReader("600mA\n\n")
	}
	return cmd
}

// run returns a command's output and exit status. A tuning gets more time for as long as it asks for that.
func (r *reader) run(line string) (string, int) {
	for limit := 6 * time.Second; ; limit *= 2 {
		cmd := r.command(r.t.Context(), line)
		cmd.Env = append(cmd.Environ(), "TUNE_TIME="+limit.String())
		out, _ := cmd.CombinedOutput() // The status has the error.
		if !bytes.Contains(out, []byte("is too short for runs")) || limit > 5*time.Minute {
			return string(out), cmd.ProcessState.ExitCode()
		}
	}
}

// shell runs a command of the test's own.
func (r *reader) shell(line string) string {
	r.t.Helper()
	out, status := r.run(line)
	if status != 0 {
		r.t.Fatalf("%s: exit status %d\n%s", line, status, out)
	}
	return out
}

// start runs a command in the background, in the place of the last one of its kind, until it is ready.
func (r *reader) start(kind, line string, ready func() bool) {
	r.stop(kind)
	ctx, terminate := context.WithCancel(r.t.Context())
	cmd, out, ended := r.command(ctx, line), &bytes.Buffer{}, make(chan *os.ProcessState, 1)
	cmd.Stdout, cmd.Stderr = out, out
	noError(r.t, cmd.Start())
	go func() {
		_ = cmd.Wait() // The state says how it ended.
		ended <- cmd.ProcessState
	}()
	r.background[kind] = func() {
		terminate()
		<-ended
		if r.t.Logf("$ %s\n%s", line, out); kind == "monitor" && !cmd.ProcessState.Success() {
			r.t.Errorf("FAULT: %v from: %s", cmd.ProcessState, line)
		}
	}
	awaitFor(r.t, line, func() bool { return len(ended) > 0 || ready() })
	if len(ended) > 0 {
		r.stop(kind)
		r.t.Fatalf("FAULT: this ended by itself: %s", line)
	}
}

func (r *reader) stop(kind string) {
	if stop := r.background[kind]; stop != nil {
		delete(r.background, kind)
		stop()
	}
}

// startMonitor leaves a monitor running, as in a second terminal, once it has counted some cycles.
func (r *reader) startMonitor(line string) {
	r.start("monitor", line, func() bool {
		_, values, _ := testmonitor.Scrape("http://127.0.0.1:9876/metrics") // It may not listen yet.
		return values["gc_cycles_total"]-values["gc_missed_cycles_total"] >= 5
	})
}
