package runtimes

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"leadfoot/internal/runtimes/setting"
	"leadfoot/recording"
)

// SettingsInForce returns, by variable, the value that held longest from start to end, so that
// a brief change does not count. It leaves out what is not known, and sorts events by time.
func SettingsInForce(events []recording.Settings, start, end recording.Time) map[string]string {
	slices.SortStableFunc(events, func(a, b recording.Settings) int { return cmp.Compare(a.At, b.At) })
	inForce := map[string]string{}
	for _, r := range All {
		own := slices.DeleteFunc(slices.Clone(events), func(e recording.Settings) bool { return !r.wrote(e) })
		for _, s := range r.Settings {
			if value := heldLongest(s, own, start, end); value != "" {
				inForce[s.Variable] = value
			}
		}
	}
	return inForce
}

func heldLongest(s setting.Setting, events []recording.Settings, start, end recording.Time) (longest string) {
	lasted := map[string]time.Duration{}
	for n, event := range events {
		until := end
		if n+1 < len(events) {
			until = min(events[n+1].At, end)
		}
		value := s.InForce(event)
		if value == "" {
			continue
		}
		if lasted[value] += max(until.Sub(max(event.At, start)), 0); lasted[value] >= lasted[longest] {
			longest = value
		}
	}
	return longest
}

// OverriddenSettings returns a message for each setting whose value in force is not the one
// that the environment asked for.
func OverriddenSettings(environment, inForce map[string]string) (messages []string) {
	for _, s := range Settings() {
		text, value := environment[s.Variable], inForce[s.Variable]
		asked := s.Asked(text)
		if known := text != "" && asked != "" && value != ""; known && asked != value {
			messages = append(messages, fmt.Sprintf("%s=%s was asked for, but the program had %[1]s=%[3]s. %s",
				s.Variable, text, value, s.Remedy))
		}
	}
	return messages
}

// Foreign returns the runtime to which a variable belongs, if the settings in force show that a run had only others.
func Foreign(variable string, inForce map[string]string) (owner Runtime, foreign bool) {
	i := slices.IndexFunc(All, func(r Runtime) bool { return slices.Contains(r.Variables, variable) })
	if i < 0 || len(inForce) == 0 {
		return owner, false
	}
	seen := func(s setting.Setting) bool { return inForce[s.Variable] != "" }
	return All[i], !slices.ContainsFunc(All[i].Settings, seen)
}
