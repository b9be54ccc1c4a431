// Package setting has the types in which each runtime describes the settings of its collector.
package setting

import "leadfoot/recording"

// A Setting is a variable of an arm whose effect can be read from the runtime.
// Its values are compared as text in one spelling, in which empty is not known.
type Setting struct {
	Variable string
	// Asked returns the value that the variable's text asks for, and InForce the one that a runtime had.
	Asked   func(text string) string
	InForce func(recording.Settings) string
	// Remedy tells a user where to look when the setting was overridden.
	Remedy string
	// Paces says that it decides only how often the program collects.
	Paces bool
}

// Evidence is what a run shows of how its settings did.
type Evidence struct {
	// Negligible says that collection cost too little to tune.
	Negligible bool
	// ForcedShare is the part of the cycles' time that the program itself asked for.
	ForcedShare float64
	// CapacityBytes is the most to which the heap grew, or zero if that is not known.
	CapacityBytes int64
	// InForce holds the settings by variable.
	InForce map[string]string
}
