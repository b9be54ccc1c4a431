package undo

import (
	"errors"
	"path/filepath"
	"slices"

	"leadfoot/governor/internal/cpufreq"
	"leadfoot/internal/linux/journal"
)

// SwitchJournal returns the journal of a change of the kernel's governor, empty.
func SwitchJournal(tree cpufreq.Tree) *journal.Journal { return journal.New(tree.Dir, journal.Switch) }

// RestoreSwitch is like [Restore] for the kernel's governor. If another program has
// chosen one in the meantime, that stays.
func RestoreSwitch(tree cpufreq.Tree) ([]journal.Setting, error) {
	return restore(tree, SwitchJournal(tree), func(j *journal.Journal) {
		var kept []journal.Setting
		for _, s := range j.Settings {
			if now, err := tree.Read(s.Path); s.Ours == "" || err != nil || now == s.Ours || now == s.Value {
				kept = append(kept, s)
			}
		}
		// The settings of a governor that does not come back have no files.
		j.Settings = slices.DeleteFunc(slices.Clone(kept), func(s journal.Setting) bool {
			return s.Ours == "" && !slices.ContainsFunc(kept, func(g journal.Setting) bool { return owns(g, s) })
		})
	})
}

// owns reports whether s is a setting of the kernel's governor g. It lies in the
// domain's folder, or in a folder of the governor's name that is there or beside it.
func owns(g, s journal.Setting) bool {
	domain, dir := filepath.Dir(g.Path), filepath.Dir(s.Path)
	shared := filepath.Base(dir) == g.Value && filepath.Dir(dir) == cpufreq.SharedDir
	return g.Ours != "" && (dir == domain || dir == filepath.Join(domain, g.Value) || shared)
}

// RestoreAll puts back all that a killed run has left.
func RestoreAll(tree cpufreq.Tree) ([]journal.Setting, error) {
	limits, err := Restore(tree)
	governors, switchErr := RestoreSwitch(tree)
	return append(limits, governors...), errors.Join(err, switchErr)
}
