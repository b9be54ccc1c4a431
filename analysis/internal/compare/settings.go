package compare

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/runtimes"
)

// heldInstead returns another value than asked that a setting had in the arm's
// runs, and in how many there was one. That is zero if they are so few that a
// stall may have drawn out a brief change.
func (e *builder) heldInstead(arm int, variable, asked string) (value string, runs int64) {
	known := 0.0
	for _, run := range e.facts[arm] {
		if held := run.settings[variable]; run.counts && held != "" && asked != "" {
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
func (e *builder) sharedValue(variable string) (text string) {
	for _, entry := range e.Shared {
		if value, ok := strings.CutPrefix(entry, variable+"="); ok {
			text = value
		}
	}
	return text
}

// isForeign reports whether none of the arm's runs had the runtime to which a variable belongs.
func (e *builder) isForeign(arm int, variable string) (owner runtimes.Runtime, foreign bool) {
	for _, run := range e.facts[arm] {
		if !run.counts {
			continue
		}
		if owner, foreign = runtimes.Foreign(variable, run.settings); !foreign {
			break
		}
	}
	return owner, foreign
}

// whyIgnored says which of an arm's settings made no difference because
// something overrode it, and what to do. Both are empty if none did.
func (e *builder) whyIgnored(arm int) (reason, remedy string) {
	for _, variable := range slices.Sorted(maps.Keys(e.Arms[arm].Env)) {
		if owner, foreign := e.isForeign(arm, variable); foreign {
			return fmt.Sprintf("%s is a setting of %s, and the runs had none", variable, owner.Program),
				"Use the settings of the program's own runtime"
		}
	}
	for _, s := range runtimes.Settings() {
		text, set := e.Arms[arm].Env[s.Variable]
		if !set {
			continue
		}
		asked := s.Asked(text)
		if value, runs := e.heldInstead(arm, s.Variable, asked); runs > 0 {
			return fmt.Sprintf("%s=%s was asked for, but the program had %[1]s=%[3]s in %s",
				s.Variable, asked, value, figure.Count(runs, "run")), s.Remedy
		}
		// What overrides the setting may happen to choose the arm's own value.
		value, runs := e.heldInstead(0, s.Variable, s.Asked(e.sharedValue(s.Variable)))
		if runs > 0 && value == asked && len(e.Arms[arm].Command) == 0 {
			return fmt.Sprintf("the baseline also had %s=%s, in %s", s.Variable, value, figure.Count(runs, "run")),
				s.Remedy
		}
	}
	return "", ""
}

// ignoredSettings returns a message for each arm, and for each shared setting,
// that was overridden.
func (e *builder) ignoredSettings() (messages []string) {
	for _, s := range runtimes.Settings() {
		text := e.sharedValue(s.Variable)
		if value, runs := e.heldInstead(0, s.Variable, s.Asked(text)); text != "" && runs > 0 {
			messages = append(messages, fmt.Sprintf("%s=%s was set for all arms, but the baseline had %[1]s=%[3]s. %s",
				s.Variable, text, value, s.Remedy))
		}
	}
	for arm, a := range e.Arms {
		if reason, remedy := e.whyIgnored(arm); reason != "" {
			messages = append(messages,
				fmt.Sprintf("the setting of the arm %s was overridden: %s. %s", a.Name, reason, remedy))
		}
	}
	return messages
}
