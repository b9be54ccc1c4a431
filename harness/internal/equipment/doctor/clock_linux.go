package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/boards"
	"leadfoot/governor"
	"leadfoot/internal/linux/journal"
	"leadfoot/internal/linux/sysfs"
	"leadfoot/internal/stats"
)

const (
	clockTopic = "clock"
	// leastFall is the share by which a voltage must fall to count. It is worth 2% of the switching power.
	leastFall = 0.01
	// slowChange is a time to change the clock that is long against most cycles.
	slowChange = 5 * time.Millisecond
)

// checkClock steps a board's clocks. It is the only check that changes a setting.
func (e *checker) checkClock(ctx context.Context) {
	domains := e.tree.Sub(sysfs.CPUDir, "cpufreq").Numbered("policy")
	if len(domains) == 0 || !boards.HasDeviceTree(e.Root) {
		return // A PC's clock is left alone.
	}
	const unmeasured = "How long a change of clock takes, and whether it lowers the voltage, was not measured"
	switch {
	case e.boardIsMeasured():
		e.report(Finding{Level: Note, Topic: clockTopic, Text: unmeasured + ", because a run is under way."})
		return
	case !sysfs.IsKernels(domains[0].Path()):
		return // No clock follows a tree of plain files.
	case !permitted(domains[0].Path("scaling_governor"), unix.W_OK):
		e.report(Finding{Level: Note, Topic: clockTopic, Text: unmeasured + ". That needs sudo."})
		return
	case e.hasJournal():
		e.report(Finding{Level: Note, Topic: clockTopic, Text: unmeasured + ", because a policy has the clock."})
		return
	}
	responses, err := governor.MeasureResponse(ctx, e.Root)
	if err != nil {
		e.report(Finding{Level: Warn, Topic: clockTopic, Text: unmeasured + ": " + err.Error()})
	}
	for _, r := range responses {
		e.report(judgeChange(r))
		if r.AskedKHz == 0 && len(r.Volts) > 1 {
			e.report(judgeVolts(r.Volts, e.profile.NeedsDVFS))
		}
	}
}

// hasJournal reports whether a policy is running, or a killed one has left its settings.
func (e *checker) hasJournal() bool {
	return e.tree.Exists(journal.Folder, journal.Governor) || e.tree.Exists(journal.Folder, journal.Switch)
}

func judgeChange(r governor.Response) Finding {
	source := "as the kernel's driver reads it back, which may only repeat the request"
	if r.Measured {
		source = "as the firmware measures it"
	}
	if r.AskedKHz != 0 {
		return Finding{
			Level: Warn, Topic: clockTopic,
			Text: fmt.Sprintf("Domain %d was asked for %s and stayed at %s, %s. A policy would not do what it says.",
				r.Domain, megahertz(r.AskedKHz), megahertz(r.StayedKHz/1000*1000), source),
			Fix: "let the board cool, and check its supply. On a Pi, take force_turbo, initial_turbo and " +
				"arm_freq_min out of config.txt, and update the firmware.",
		}
	}
	down, up := stats.Quantile(r.Down, 0.5), stats.Quantile(r.Up, 0.5)
	f := Finding{Level: OK, Topic: clockTopic, Text: fmt.Sprintf(
		"Domain %d takes %s from %s down to %s, and %s back up, %s. These are medians of %d, and the slowest took %s.",
		r.Domain, brief(down), megahertz(r.HighKHz), megahertz(r.LowKHz), brief(up), source, len(r.Down),
		brief(slices.Max(slices.Concat(r.Down, r.Up))))}
	if max(down, up) > slowChange {
		f.Level = Warn
		f.Text += fmt.Sprintf(" A cap misses much of any cycle that is shorter than %s.", brief(2*(down+up)))
		f.Fix = "stop other work and try again. If it stays so, use a policy only for long cycles."
	}
	return f
}

// judgeVolts takes the voltage at each step.
func judgeVolts(volts map[int]float64, needsDVFS bool) Finding {
	steps := slices.Sorted(maps.Keys(volts))
	low, high := steps[0], steps[len(steps)-1]
	// lowered is the highest step with a lower voltage than the top one has.
	lowered := 0
	for _, kHz := range steps {
		if volts[kHz] <= (1-leastFall)*volts[high] {
			lowered = kHz
		}
	}
	f := Finding{Level: OK, Topic: clockTopic, Text: fmt.Sprintf(
		"The CPU's voltage falls from %.3f V at %s to %.3f V at %s. A cap of %s or less lowers it.",
		volts[high], megahertz(high), volts[low], megahertz(low), megahertz(lowered))}
	switch {
	case lowered == 0:
		f.Level = Warn
		f.Text = fmt.Sprintf("The CPU's voltage stays at %.3f V from %s down to %s, so a cap saves little.",
			volts[high], megahertz(high), megahertz(low))
		f.Fix = "take force_turbo and over_voltage_min out of config.txt, if they are there."
		if needsDVFS {
			f.Fix = "it can fall only with dvfs=1. If that is set, try without core_freq_min in config.txt, " +
				"since the core clock has the same supply."
		}
	case lowered == low && len(steps) > 2:
		f.Level = Warn
		f.Text = fmt.Sprintf("The CPU's voltage is %.3f V at %s, and about %.3f V at every other step, "+
			"so a higher cap saves little.", volts[low], megahertz(low), volts[high])
		f.Fix = fmt.Sprintf("use cap:%gMHz.", float64(low)/1000)
	}
	return f
}
