package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"leadfoot/boards"
	"leadfoot/internal/boardfile"
	"leadfoot/internal/goruntime/gccontrol"
	"leadfoot/internal/linux/sysfs"
	"leadfoot/internal/linux/underway"
)

// A checker is the state that the checks share.
type checker struct {
	Options
	tree    sysfs.Dir
	board   *boards.Board
	profile boardfile.Profile
	report  func(Finding)
}

// Run checks a machine, and writes each finding and its fix to w. A failed check is an error, and a warning is
// not. If ctx ends, it stops after the current check.
func Run(ctx context.Context, w io.Writer, o Options) error {
	count := map[Level]int{}
	var writeErr error
	e, err := newChecker(o, func(f Finding) {
		if count[f.Level]++; writeErr == nil {
			writeErr = f.Print(w)
		}
	})
	if err != nil {
		return err
	}
	for _, check := range []func(){
		e.checkBoard, e.checkHealth, e.checkCpufreq, e.checkFirmware, func() { e.checkClock(ctx) },
		e.checkProcesses, e.checkEvents, e.checkTracing, e.checkHeader, e.checkMeter,
	} {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		check()
	}
	_, err = fmt.Fprintf(w, "\nPassed: %d. Warnings: %d. Failed: %d.\n", count[OK], count[Warn], count[Fail])
	if err = cmp.Or(writeErr, err); err == nil && count[Fail] > 0 {
		return errors.New("this machine is not ready to measure: fix what is marked FAIL")
	}
	return err
}

func newChecker(o Options, report func(Finding)) (*checker, error) {
	e := &checker{Options: o, tree: sysfs.Root(o.Root), report: report}
	e.Root = cmp.Or(o.Root, "/")
	var err error
	if o.Board == "" || strings.HasPrefix(o.Board, "sim:") {
		e.board, err = boards.Detect(e.Root)
	} else if e.board, err = boards.Lookup(o.Board); err == nil {
		e.board, err = e.board.On(e.Root)
	}
	if err == nil {
		e.profile = e.board.Profile()
	}
	return e, err
}

// boardIsMeasured reports whether a run is under way, whose figures a load or a change of clock would spoil.
func (e *checker) boardIsMeasured() bool { return boards.HasDeviceTree(e.Root) && underway.Any(e.Root) }

func (e *checker) checkProcesses() {
	for _, pid := range gccontrol.Journalled(e.Root) {
		e.report(Finding{
			Level: Warn, Topic: "process",
			Text: fmt.Sprintf("An experiment is changing GOGC or GOMEMLIMIT of process %d now, "+
				"or a killed one has left them changed.", pid),
			Fix: "if no experiment is under way, put them back with", Type: []string{"sudo leadfoot restore"},
		})
	}
}

func (e *checker) checkBoard() {
	found := e.board.Describe()
	f := Finding{
		Level: OK, Topic: "board",
		Text: fmt.Sprintf("%s, %d cores, Linux %s.", cmp.Or(found.Model, "Unnamed machine"), found.Cores, found.Kernel),
	}
	switch {
	case found.Name != "":
		f.Text += " Profile " + found.Name + "."
	case boards.HasDeviceTree(e.Root):
		f.Level = Note
		f.Text += " No profile matches. It works without one, but its known problems are not checked; " +
			"docs/boards.md shows how to add one."
	default:
		f.Level = Note
		f.Text += " It has no device tree, so without --meter or --root, runs use the simulated board sim:pi4."
	}
	e.report(f)
	if strings.HasPrefix(e.Board, "sim:") {
		e.report(Finding{
			Level: Note, Topic: "board",
			Text: e.Board + " is simulated and needs no checks. These checks are of the machine that runs the program.",
		})
	}
	for _, note := range e.profile.Notes {
		e.report(Finding{Level: Note, Topic: "board", Text: note})
	}
}

func (e *checker) checkHealth() {
	sensors := e.board.Sensors(e.Root)
	defer func() { _ = sensors.Close() }() // They are only read.
	h := sensors.Read()
	f := Finding{Level: OK, Topic: "health", Text: "No temperature sensor."}
	if h.TemperatureC != nil {
		f.Text = fmt.Sprintf("%.1f °C.", *h.TemperatureC)
	}
	if h.MeasuredKHz != 0 {
		f.Text += fmt.Sprintf(" The firmware measures %d MHz, and the kernel has set %d MHz.",
			h.MeasuredKHz/1000, h.KernelKHz/1000)
	}
	switch {
	case !sensors.Present():
		f.Level, f.Text = Note, "No sensors, so heat and throttling go unrecorded."
	case h.UnderVoltage:
		f.Level = Fail
		f.Text += " The supply voltage is too low, and the firmware slows the CPU for it."
		f.Fix = "use a stronger supply and shorter, thicker leads. " +
			"A shunt in the supply should be about 10 mΩ, not 0.1 Ω."
	case h.Throttled:
		f.Level = Warn
		f.Text += " The clock is being held down, so frequencies are not those asked for."
		f.Fix = "let the board cool, and fit a heat sink."
	default:
		f.Text += " No sign of throttling or under-voltage."
	}
	e.report(f)
}
