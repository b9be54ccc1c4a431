// Package warning names every warning that Leadfoot gives. Scripts match on the
// codes, so a code never changes.
//
// Make a warning with [Code.With], and look for one with [Code.Is] or [Has]. Declare a
// new code in the file for its subject, and list it in the manual.
package warning

import (
	"slices"

	"leadfoot/recording"
)

// A Code is the name of a warning in recordings and in JSON.
type Code string

// With returns the warning. Its message names the cause and the way out.
func (c Code) With(message string) recording.Warning {
	return recording.Warning{Code: string(c), Message: message}
}

// Is reports whether w has this code.
func (c Code) Is(w recording.Warning) bool { return w.Code == string(c) }

// Has reports whether any of the warnings has one of the codes.
func Has(warnings []recording.Warning, codes ...Code) bool {
	return slices.ContainsFunc(warnings, func(w recording.Warning) bool { return slices.Contains(codes, Code(w.Code)) })
}
