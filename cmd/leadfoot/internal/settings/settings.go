// Package settings reads the TOML files that stand for a command line. [Read] reads leadfoot.toml, and
// [ReadPlan] reads the file of "ab --plan". Both return flags and their values, which the caller checks and sets.
package settings

import (
	"fmt"
	"strings"
)

// A Setting is one key and its value as it would stand on a command line.
type Setting struct {
	// Command is the table that it stands in, or "" at the top.
	Command string
	// Flag is the key, in lower case and with dashes for underscores.
	Flag string
	// Values has one element for each time that the flag would be given.
	Values []string
	// Where is the file and line, for messages.
	Where string
	// OfFolder is for the caller to set if the working folder gave the setting, and not the user.
	OfFolder bool
	// Foreign, unless empty, says why another user may have written the file, as in "belongs to user bob".
	Foreign string
}

// Read returns a file's settings in their order.
func Read(path string) (all []Setting, err error) {
	seen := map[[2]string]string{}
	err = walk(path, func(e entry) error {
		s := Setting{Flag: flagName(e.key[len(e.key)-1]), Values: e.values, Where: e.where, Foreign: e.foreign}
		switch {
		case e.inBraces:
			return fmt.Errorf("%s takes its value as on the command line, in quotes", s.Flag)
		case e.isTable:
			return nil
		case len(e.key) > 2:
			return fmt.Errorf("%s is nested too deep; put a setting at the top or in a command's table, such as [run]",
				strings.Join(e.key, "."))
		case len(e.key) == 2:
			s.Command = flagName(e.key[0])
		}
		if first, twice := seen[[2]string{s.Command, s.Flag}]; twice {
			return fmt.Errorf("%s is already set at %s; keep one of them", s.Flag, first)
		}
		seen[[2]string{s.Command, s.Flag}], all = s.Where, append(all, s)
		return nil
	})
	return all, err
}
