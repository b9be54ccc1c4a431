// Package runtimes lists the runtimes that Leadfoot knows, so that no other code asks which one
// it has. It works on any operating system. Their event sources are listed in sampler/gc.
package runtimes

import (
	"maps"
	"slices"

	"leadfoot/internal/goruntime"
	"leadfoot/internal/hotspot"
	"leadfoot/internal/runtimes/setting"
	"leadfoot/recording"
)

// A Runtime is what reports need to know of one language's collector.
type Runtime struct {
	// Name is as in the JSON reports, and Program is what a user calls one of its programs.
	Name, Program string
	// OnlyPauses says that each cycle is one pause with a kind, and has none of Go's phases.
	OnlyPauses bool
	// Work is the word for the part of a cycle in which the collector does most of its work.
	Work string
	// Variables are the names in an arm that bear on the collector. Settings are those whose effect can be seen.
	Variables []string
	Settings  []setting.Setting
	// Sweep is an argument of --sweep that makes the program collect more and less often.
	Sweep string
	// Advise, if not nil, says in a sentence what to try next, in place of the advice on GOGC.
	Advise func(setting.Evidence) string

	// wrote reports whether the event has this runtime's settings.
	wrote func(recording.Settings) bool
}

// All lists the runtimes. The first is that of a recording which names none.
var All = []Runtime{
	{
		Name: "go", Program: "a Go program", Work: "marking",
		Variables: goruntime.Variables, Settings: goruntime.Settings, Sweep: "GOGC=50,200,400",
		wrote: func(s recording.Settings) bool { return s.Collector == "" },
	},
	{
		Name: hotspot.Name, Program: "a JVM", OnlyPauses: true, Work: "pauses",
		Variables: hotspot.Keys, Settings: hotspot.Settings, Sweep: hotspot.HeapKey + "=64m,128m,512m",
		Advise: hotspot.Advise,
		wrote:  func(s recording.Settings) bool { return s.Collector != "" },
	},
}

// Named returns the runtime that a recording names.
func Named(name string) Runtime {
	return All[max(0, slices.IndexFunc(All, func(r Runtime) bool { return r.Name == name }))]
}

// Variables lists those of all runtimes.
func Variables() (all []string) {
	for _, r := range All {
		all = append(all, r.Variables...)
	}
	return all
}

// Settings lists those of all runtimes.
func Settings() (all []setting.Setting) {
	for _, r := range All {
		all = append(all, r.Settings...)
	}
	return all
}

// Option reports whether a key of an arm stands for options of a runtime, and not for a variable
// of the environment. If so, err says what is wrong with the value.
func Option(key, value string) (known bool, err error) {
	if !slices.Contains(hotspot.Keys, key) {
		return false, nil
	}
	_, err = hotspot.Options(key, value)
	return true, err
}

// SplitOptions divides an arm's settings into the options that a user would give to the runtime, and
// the variables of the environment.
func SplitOptions(settings map[string]string) (options []string, variables map[string]string) {
	variables = maps.Clone(settings)
	for _, key := range hotspot.Keys {
		delete(variables, key)
	}
	return hotspot.PlainOptions(settings), variables
}
