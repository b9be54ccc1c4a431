//go:build slow

package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"leadfoot/internal/test/testboard"
	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testssh"
	"leadfoot/recording"
	"leadfoot/sampler/meter"
)

// Plain files answer no ioctl, so these stand in for the meters that the pages name. The rig tests those.
const (
	hwmonMeter  = "hwmon:device=ina226"
	serialMeter = "serial:columns=volts+amps,dev=/tmp/meter"
)

// newReader sets up the sandbox with all that is cheap. [reader.provide] adds what only some commands need.
func newReader(t *testing.T, page, board string) *reader {
	t.Helper()
	r := &reader{
		t: t, page: page, board: board, root: testboard.Fixture(t, cmp.Or(board, "pi4")),
		dir: sandboxHome + "/project", measures: board == "pi5", background: map[string]func(){},
	}
	_, path, _ := strings.Cut(os.Getenv("PATH"), ":") // TestMain has put its own copy before the installed one.
	for name, value := range map[string]string{
		"PATH": path, "BOARD_ROOT": r.root, "HEADER_BUS": fmt.Sprint(testboard.HeaderBus(board)),
		"GITHUB_STEP_SUMMARY": "/dev/stdout",
	} {
		t.Setenv(name, value)
	}
	if regexp.MustCompile(`(?m)^[^|\x60]*go .* \./cmd/leadfoot`).MatchString(page) {
		r.dir = os.Getenv("CHECKOUT")
	} else {
		noError(t, os.CopyFS(r.dir, os.DirFS("testdata/guides/project")))
		r.shell(`git init -q -b main; git add .; export EMAIL=pi@pi.local
			for n in 1 2; do git -c user.name=pi commit -q --allow-empty -m $n; done
			sed -i 's/words = .*/words = 100/' parser/*.go`)
	}
	r.shell("cp " + sandboxTools + "/{app,app.jar} .; cp app server")
	if board == "" {
		r.write("leadfoot.toml", briefSettings)
	} else {
		r.write("leadfoot.toml", fmt.Sprintf("root = %q", r.root)+briefSettings)
	}
	r.plugMeters()
	return r
}

// plugMeters connects two meters that read about 600 mA. The first also stands for a Pi 5's own.
func (r *reader) plugMeters() {
	plugSteadyMeter(r.t, r.root)
	pi5 := readPage(r.t, "../../boards/profiles/pi5.toml")
	r.write("~/.config/leadfoot/boards/pi5.toml", strings.Replace(pi5, `"pmic"`, `"`+hwmonMeter+`"`, 1))

	device, port := abTerminal(r.t)
	noError(r.t, os.Symlink(port, "/tmp/meter"))
	go func() {
		for n := 0; r.t.Context().Err() == nil; n++ {
			fmt.Fprintf(device, "5.1,%.3f\n", 0.597+float64(n%7)/1000)
			time.Sleep(5 * time.Millisecond)
		}
	}()
}

var namesMeter = regexp.MustCompile(`(--meter |--local-meter |meter = ")([a-z0-9]+[^\s"]*)("?)`)

// replaceMeters checks each meter that a text names, and puts a stand-in in its place. A meter implies a board,
// so on a PC it also adds the board's fixture, in the given format.
func (r *reader) replaceMeters(text, rootFormat string) string {
	return namesMeter.ReplaceAllStringFunc(text, func(found string) string {
		parts := namesMeter.FindStringSubmatch(found)
		key, spec, quote := parts[1], parts[2], parts[3]
		if spec != "none" {
			r.checkMeter(spec)
			found = key + hwmonMeter + quote
		}
		if key == "--local-meter " {
			found = key + serialMeter
		}
		if r.board == "" {
			found += fmt.Sprintf(rootFormat, r.root)
		}
		return found
	})
}

// checkMeter requires a valid meter, which on a board's page must be on a bus that the steps so far have turned on.
func (r *reader) checkMeter(spec string) {
	if other := regexp.MustCompile("845c[^`]*`(bus=\\d+)`").FindStringSubmatch(r.page); r.board == "db845c" {
		spec = regexp.MustCompile(`bus=\d+`).ReplaceAllString(spec, other[1])
	}
	info, err := meter.Inspect(spec)
	if err == nil && r.board != "" {
		_, err = os.Stat(filepath.Join(r.root, info.Device))
	}
	if err != nil {
		r.t.Errorf("FAULT: the meter %s: %v", spec, err)
	}
}

// provide makes what a command assumes, and returns the command with the names that hold here.
func (r *reader) provide(line string) string {
	has := func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(line) }
	switch {
	case has(`\./server`):
		r.stop("service")
	case has(`--pid|--match|systemctl`) && r.background["service"] == nil:
		r.start("service", "exec ./server", func() bool {
			conn, err := net.Dial("tcp", "127.0.0.1:8080")
			return err == nil && conn.Close() == nil
		})
	case has(`gctrace=1`): // Only such a log can be aligned with a meter's file.
		line = "IRREGULAR=1 " + line
	case has(`ppk2\.csv|daq\.lvm`):
		r.writePowerFile(line)
	case has(`leadfoot_\*`):
		r.shell(`cp ` + sandboxTools + `/test leadfoot_1.0.0_linux_arm64
			sha256sum leadfoot_1.0.0_linux_arm64 >leadfoot_1.0.0_SHA256SUMS`)
	}
	if _, missing := os.Stat(r.path("~/.ssh")); missing != nil && has(`pi\.local`) {
		r.startBoard()
	}
	if has(`--profile|--allocators`) && !strings.Contains(r.shell("leadfoot doctor"), "watch works") {
		testenv.Unavailable(r.t, "the kernel forbids perf events to an ordinary user")
	}
	return strings.ReplaceAll(line, "GOARCH=arm64", "GOARCH="+runtime.GOARCH) // The board is this machine.
}

// startBoard starts an sshd, and makes it the user's pi.local.
func (r *reader) startBoard() {
	board := testssh.Start(r.t, testssh.Options{Env: []string{"PATH=" + os.Getenv("PATH")}})
	board.Write("sshd_config", readPage(r.t, board.Path("sshd_config"))+"Subsystem sftp internal-sftp\n")
	r.write("~/.ssh/config", strings.Replace(readPage(r.t, board.Config), testssh.Host, "pi.local", 1))
}

// writePowerFile makes the file of a meter that was started 3 s before the program. Its current is higher during the
// cycles of the log that the command names, or during the pulses of its recording.
func (r *reader) writePowerFile(line string) {
	source := regexp.MustCompile(`--(gctrace|java-log|recording) (\S+)`).FindStringSubmatch(line)
	if source == nil {
		r.t.Fatalf("there is no log to make a meter's file from: %s", line)
	}
	if source[1] != "recording" {
		r.shell("leadfoot import --force -o /tmp/log.lfr " + source[0])
		source[2] = "/tmp/log.lfr"
	}
	f, err := recording.Open(r.path(source[2]))
	noError(r.t, err)
	starts, startsErr := recording.All[recording.Program](f)
	busy, pulsesErr := recording.All[recording.Pulse](f)
	cycles, cyclesErr := recording.All[recording.Cycle](f)
	noError(r.t, startsErr, pulsesErr, cyclesErr, f.Close())
	for _, c := range cycles {
		busy = append(busy, recording.Pulse{Start: c.SweepTermination, End: c.End})
	}
	last := slices.MaxFunc(busy, func(a, b recording.Pulse) int { return cmp.Compare(a.End, b.End) }).End
	first, noise := starts[0].Start.Add(-3*time.Second), rand.New(rand.NewPCG(1, 1))

	var ppk2, daq strings.Builder
	ppk2.WriteString("Timestamp(ms),Current(uA)\n")
	daq.WriteString("LabVIEW Measurement\t\nSeparator\tTab\n***End_of_Header***\t\n\t\n" +
		"Channels\t1\t\nY_Unit_Label\tVolts\t\nDelta_X\t0.0005\t\n***End_of_Header***\t\t\n" +
		"X_Value\tVoltage\tComment\n")
	for at := first; at < last.Add(time.Second); at = at.Add(500 * time.Microsecond) {
		amps, seconds := 0.6+0.005*noise.NormFloat64(), at.Sub(first).Seconds()
		if slices.ContainsFunc(busy, func(p recording.Pulse) bool { return p.Start <= at && at < p.End }) {
			amps += 0.3
		}
		fmt.Fprintf(&ppk2, "%.1f,%.0f\n", seconds*1e3, amps*1e6)
		fmt.Fprintf(&daq, "%.4f\t%.5f\n", seconds, 2.5+0.185*amps) // That is an ACS714's output.
	}
	r.write("ppk2.csv", ppk2.String())
	r.write("daq.lvm", daq.String())
}
