package analysis

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"leadfoot/analysis/internal/result/figure"
	"leadfoot/recording"
)

// A runtimeSetting is a variable of the environment whose effect can be read
// from the Go runtime. Values are compared as text in one spelling, in which
// empty is not known.
type runtimeSetting struct {
	variable string
	// function is what a program calls to change it.
	function string
	// asked gives the value that the variable's text asks for.
	asked func(text string) string
	held  func(recording.Settings) string
}

var runtimeSettings = [...]runtimeSetting{
	{"GOGC", "debug.SetGCPercent", askedPercent, func(s recording.Settings) string { return percentText(s.GCPercent) }},
	{"GOMEMLIMIT", "debug.SetMemoryLimit", askedLimit,
		func(s recording.Settings) string { return limitText(s.MemoryLimitBytes) }},
	{"GOMAXPROCS", "runtime.GOMAXPROCS", askedProcs, func(s recording.Settings) string { return procsText(s.Procs) }},
}

func askedPercent(text string) string {
	percent, err := strconv.Atoi(text)
	switch {
	case text == "off":
		return text
	case err != nil:
		return "100"
	}
	return percentText(percent)
}

func percentText(percent int) string {
	if percent < 0 {
		return "off"
	}
	return strconv.Itoa(percent)
}

var limitUnits = []string{"B", "KiB", "MiB", "GiB", "TiB"}

func askedLimit(text string) string {
	digits := strings.TrimRight(text, "KMGTiB")
	count, _ := strconv.ParseInt(digits, 10, 64) // What is left is "off" or empty: no limit.
	return limitText(count << (10 * max(slices.Index(limitUnits, text[len(digits):]), 0)))
}

func limitText(bytes int64) string {
	if bytes <= 0 || bytes == math.MaxInt64 {
		return "off"
	}
	unit := 0
	for ; bytes%1024 == 0 && unit < len(limitUnits)-1; unit++ {
		bytes /= 1024
	}
	return fmt.Sprint(bytes, limitUnits[unit])
}

func askedProcs(text string) string {
	procs, _ := strconv.Atoi(text) // The default depends on the machine, and is not known.
	return procsText(procs)
}

func procsText(procs int) string {
	if procs <= 0 {
		return ""
	}
	return strconv.Itoa(procs)
}

// heldSettings has a value for each of runtimeSettings.
type heldSettings [len(runtimeSettings)]string

// longestHeld returns the values that held longest from start to end, so that a
// brief change does not count. events are in order of time.
func longestHeld(events []recording.Settings, start, end recording.Time) (held heldSettings) {
	for i, setting := range runtimeSettings {
		lasted := map[string]time.Duration{}
		for n, event := range events {
			until := end
			if n+1 < len(events) {
				until = min(events[n+1].At, end)
			}
			value := setting.held(event)
			if value == "" {
				continue
			}
			if lasted[value] += max(until.Sub(max(event.At, start)), 0); lasted[value] >= lasted[held[i]] {
				held[i] = value
			}
		}
	}
	return held
}

// heldInstead returns another value than asked that a setting had in the arm's
// runs, and in how many there was one. That is zero if they are so few that a
// stall may have drawn out a brief change.
func (e *Experiment) heldInstead(arm, setting int, asked string) (value string, runs int64) {
	known := 0.0
	for _, run := range e.facts[arm] {
		if held := run.settings[setting]; run.counts && held != "" && asked != "" {
			if known++; held != asked {
				value, runs = held, runs+1
			}
		}
	}
	if float64(runs) <= mostLostPairs*known {
		return "", 0
	}
	return value, runs
}

// sharedValue returns the text of a variable in the arms that do not set it.
func (e *Experiment) sharedValue(variable string) (text string) {
	for _, entry := range e.Shared {
		if value, ok := strings.CutPrefix(entry, variable+"="); ok {
			text = value
		}
	}
	return text
}

// whyIgnored says which of an arm's settings made no difference because
// something overrode it, and what to do. Both are empty if none did.
func (e *Experiment) whyIgnored(arm int) (reason, remedy string) {
	for i, s := range runtimeSettings {
		text, set := e.Arms[arm].Env[s.variable]
		if !set {
			continue
		}
		asked := s.asked(text)
		if value, runs := e.heldInstead(arm, i, asked); runs > 0 {
			return fmt.Sprintf("%s=%s was asked for, but the program had %[1]s=%[3]s in %s",
				s.variable, asked, value, figure.Count(runs, "run")), s.remedy()
		}
		// What overrides the setting may happen to choose the arm's own value.
		value, runs := e.heldInstead(0, i, s.asked(e.sharedValue(s.variable)))
		if runs > 0 && value == asked && len(e.Arms[arm].Command) == 0 {
			return fmt.Sprintf("the baseline also had %s=%s, in %s", s.variable, value, figure.Count(runs, "run")), s.remedy()
		}
	}
	return "", ""
}

func (s runtimeSetting) remedy() string {
	return fmt.Sprintf("Look for a start script that sets %s, or for a call of %s", s.variable, s.function)
}

// ignoredSettings returns a message for each arm, and for each shared setting,
// that was overridden.
func (e *Experiment) ignoredSettings() (messages []string) {
	for i, s := range runtimeSettings {
		text := e.sharedValue(s.variable)
		if value, runs := e.heldInstead(0, i, s.asked(text)); text != "" && runs > 0 {
			messages = append(messages, fmt.Sprintf("%s=%s was set for all arms, but the baseline had %[1]s=%[3]s. %s",
				s.variable, text, value, s.remedy()))
		}
	}
	for arm, a := range e.Arms {
		if reason, remedy := e.whyIgnored(arm); reason != "" {
			messages = append(messages, fmt.Sprintf("the setting of the arm %s was overridden: %s. %s", a.Name, reason, remedy))
		}
	}
	return messages
}

func readSettings(f *recording.File, start, end recording.Time) (heldSettings, error) {
	events, err := recording.All[recording.Settings](f)
	slices.SortStableFunc(events, func(a, b recording.Settings) int { return cmp.Compare(a.At, b.At) })
	return longestHeld(events, start, end), err
}
