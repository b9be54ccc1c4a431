package doctor

import (
	"fmt"
	"math"
	"runtime"
	"strings"
	"time"

	"leadfoot/boards"
	"leadfoot/harness/internal/run/syncpattern"
	"leadfoot/internal/linux/iiodev"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/sysfs"
	"leadfoot/recording"
	"leadfoot/sampler/meter"
)

// spareProcs keeps the meter's reader from waiting behind the pulses.
const spareProcs = 2

func (e *checker) checkMeter() {
	if e.Elsewhere != nil {
		for _, f := range e.Elsewhere {
			e.report(f)
		}
		return
	}
	if len(iiodev.Journals(e.Root)) > 0 {
		e.report(Finding{
			Level: Warn, Topic: meterTopic,
			Text: "An iio meter is being read now, or a killed run has left its capture going.",
			Fix:  "if no run is under way, end it with", Type: []string{"sudo leadfoot restore"},
		})
	}
	hasOwn := e.profile.Meter != "" && !strings.HasPrefix(e.Board, "sim:")
	switch {
	case e.Meter == "" && !hasOwn:
		e.report(e.noMeter())
	case e.Meter == "none":
		e.report(Finding{Level: Note, Topic: meterTopic, Text: "None, as asked: runs record cycles but no energy."})
	case e.boardIsMeasured():
		e.report(Finding{
			Level: Warn, Topic: meterTopic,
			Text: "It was not tried, because a run is under way, and the test would load every core.",
			Fix:  "try again when the run has ended.",
		})
	case e.Meter == "":
		e.judgeOwnMeter()
	default:
		e.judgeMeter()
	}
}

// judgeOwnMeter gives warnings at worst, as for a board without a meter, since the user may never use this one.
func (e *checker) judgeOwnMeter() {
	own := *e
	own.Meter, own.report = e.profile.Meter, func(f Finding) {
		if f.Level == Fail {
			f.Level = Warn
		}
		e.report(f)
	}
	own.judgeMeter()
}

func (e *checker) judgeMeter() {
	place, err := meter.Inspect(e.Meter)
	if err == nil && !e.reachable(place) {
		return
	}
	var t *meterTest
	if err == nil {
		t, err = e.try()
	}
	if err != nil {
		e.report(Finding{
			Level: Fail, Topic: meterTopic,
			Text: err.Error(), Fix: "docs/meters.md has each meter's settings and wiring.",
		})
		return
	}
	// This does not concern a meter that measures the voltage, or one on another rail.
	want, got := e.profile.SupplyVolts, t.about.Volts
	assumesSupply := got != 0 && t.about.SupplyScale == nil && t.about.Rail == "board input"
	if assumesSupply && want != 0 && math.Abs(got/want-1) > 0.15 {
		e.report(Finding{
			Level: Warn, Topic: meterTopic,
			Text: fmt.Sprintf("The meter says volts=%g, but this board's usual supply is %g V. "+
				"Every energy is proportional to this value.", got, want),
			Fix: "give the real supply's voltage in --meter.",
		})
	}
	for _, f := range t.findings() {
		e.report(f)
	}
}

func (e *checker) noMeter() Finding {
	f := Finding{Level: Note, Topic: meterTopic, Text: "None was named, so none was tried."}
	if boards.HasDeviceTree(e.Root) {
		f.Level = Warn
		f.Text += " On a board, a run needs one, or else --meter none or --board sim:NAME."
	}
	if listed := e.kernelMeters(); len(listed) > 0 {
		f.Text += " The kernel lists " + strings.Join(listed, ", ") + "."
	}
	f.Fix = "connect a meter (docs/meters.md) and name it, for example"
	f.Type = []string{"--meter " + e.board.ExampleMeter()}
	return f
}

// kernelMeters names what the kernel's own drivers could measure power with.
func (e *checker) kernelMeters() []string {
	var listed []string
	for _, class := range []struct{ kind, dir, reading string }{
		{"hwmon", "sys/class/hwmon", "power1_input"},
		{"iio", "sys/bus/iio/devices", "in_voltage0_raw"},
		{"powercap", "sys/class/powercap", "energy_uj"},
	} {
		for _, device := range e.tree.List(class.dir) {
			if e.tree.Exists(class.dir, device, class.reading) {
				listed = append(listed, fmt.Sprintf("%s (%s)", e.tree.Text(class.dir, device, "name"), class.kind))
			}
		}
	}
	return listed
}

// reachable checks the way to the meter's device before anything is opened.
func (e *checker) reachable(place meter.Info) bool {
	if place.Addr == 0 {
		// Opening says best what is wrong with a device that is not there.
		if place.Device == "" || !sysfs.Root("/").Exists(place.Device) {
			return true
		}
		f := checkAccess(place.Device, Fail)
		e.report(f)
		return f.Level == OK
	}
	free := e.checkOwner(place.Bus, place.Addr)
	e.checkBusSpeed(place.Bus)
	f := e.missingBus(place.Bus, Fail)
	if e.tree.Exists(place.Device) {
		f = checkAccess(e.tree.Path(place.Device), Fail)
	}
	e.report(f)
	return free && f.Level == OK
}

// try reads the meter while the machine rests, and then while it is loaded.
func (e *checker) try() (*meterTest, error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(runtime.NumCPU() + spareProcs))
	m, err := meter.Open(e.Meter, meter.Options{Root: e.Root})
	if err != nil {
		return nil, err
	}
	t := &meterTest{about: m.Description()}
	m.Start(t)
	time.Sleep(RestFor(t.about))
	t.restEnd = mono.Now()
	syncpattern.Play(recording.SinkFunc(func(e recording.Event) {
		if p, ok := e.(recording.Pulse); ok {
			t.pulses = append(t.pulses, p)
		}
	}))
	return t, m.Stop()
}
