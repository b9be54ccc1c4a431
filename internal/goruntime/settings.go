// Package goruntime knows the settings of the Go runtime, and works on any operating system.
// Use [Settings] to read what an environment asks for, and [SettingsInForce] for what a program had.
// The packages below it read Go executables and give their cycles.
package goruntime

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"leadfoot/recording"
)

// A Setting is a variable of the environment whose effect can be read from the Go runtime.
// Its values are compared as text in one spelling, in which empty is not known.
type Setting struct {
	Variable string
	// Asked returns the value that the variable's text asks for.
	Asked func(text string) string
	// function is what a program calls to change the setting.
	function string
	inForce  func(recording.Settings) string
}

// Settings lists the settings of Go's collector.
var Settings = []Setting{
	{"GOGC", askedPercent, "debug.SetGCPercent",
		func(s recording.Settings) string { return percentText(s.GCPercent) }},
	{"GOMEMLIMIT", askedLimit, "debug.SetMemoryLimit",
		func(s recording.Settings) string { return limitText(s.MemoryLimitBytes) }},
	{"GOMAXPROCS", askedProcs, "runtime.GOMAXPROCS",
		func(s recording.Settings) string { return procsText(s.Procs) }},
}

// Remedy tells a user where to look when the setting was overridden.
func (s Setting) Remedy() string {
	return fmt.Sprintf("Look for a start script that sets %s, or for a call of %s", s.Variable, s.function)
}

// SettingsInForce returns, by variable, the value that held longest from start to end, so that
// a brief change does not count. It leaves out what is not known, and sorts events by time.
func SettingsInForce(events []recording.Settings, start, end recording.Time) map[string]string {
	slices.SortStableFunc(events, func(a, b recording.Settings) int { return cmp.Compare(a.At, b.At) })
	longest := map[string]string{}
	for _, s := range Settings {
		lasted := map[string]time.Duration{}
		for n, event := range events {
			until := end
			if n+1 < len(events) {
				until = min(events[n+1].At, end)
			}
			value := s.inForce(event)
			if value == "" {
				continue
			}
			lasted[value] += max(until.Sub(max(event.At, start)), 0)
			if lasted[value] >= lasted[longest[s.Variable]] {
				longest[s.Variable] = value
			}
		}
	}
	return longest
}

// OverriddenSettings returns a message for each setting whose value in force is not the one
// that the environment asked for.
func OverriddenSettings(environment, inForce map[string]string) (messages []string) {
	for _, s := range Settings {
		text, value := environment[s.Variable], inForce[s.Variable]
		asked := s.Asked(text)
		if known := text != "" && asked != "" && value != ""; known && asked != value {
			messages = append(messages, fmt.Sprintf("%s=%s was asked for, but the program had %[1]s=%[3]s. %s",
				s.Variable, text, value, s.Remedy()))
		}
	}
	return messages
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
