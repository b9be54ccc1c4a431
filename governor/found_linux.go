package governor

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/governor/internal/clocks"
	"leadfoot/governor/internal/cpufreq"
	"leadfoot/governor/internal/undo"
	"leadfoot/internal/linux/journal"
	"leadfoot/internal/warning"
)

// coolingTimeout is how long to wait for a thermal limit to end.
var coolingTimeout = 10 * time.Second

// A foundDomain is a governed domain as it was found.
type foundDomain struct {
	// Index is the domain's place among the board's.
	Index int
	Own   clocks.Range
	// MovesFloor is set for boost, under ondemand, and for a floor that a cap may
	// have to go below: kernels before 5.3 refuse limits that cross.
	MovesFloor bool
}

// readWhenCool reads every setting that the policy may change. It waits until the
// kernel is not cooling the board. Until then a ceiling reads as the kernel's thermal
// limit, and writing that back later would make it permanent.
func (g *Governor) readWhenCool() error {
	const pause = 50 * time.Millisecond
	var before []foundDomain
	for deadline := time.Now().Add(coolingTimeout); ; time.Sleep(pause) {
		cooling := g.tree.Cooling()
		if err := g.read(); err != nil {
			return err
		}
		narrowed := slices.ContainsFunc(g.found, func(h foundDomain) bool {
			table := g.policy.tables[h.Index]
			return h.Own != clocks.Range{Min: table[0], Max: table.Top()}
		})
		// A thermal limit stays for a moment after cooling ends, so a narrowed range must be seen twice.
		if cooling == "" && (!narrowed || slices.Equal(before, g.found)) {
			return nil
		}
		if before = g.found; cooling != "" {
			before = nil
		}
		if late := time.Now().After(deadline); late && cooling != "" {
			return fmt.Errorf("%s is holding the clock down, "+
				"so the board's own limit cannot be read and put back later; let the board cool and try again", cooling)
		} else if time.Now().After(deadline.Add(time.Second)) {
			return fmt.Errorf("something else keeps changing %s; stop it and try again", cpufreq.Ceiling)
		}
	}
}

func (g *Governor) read() error {
	g.found, g.journal = nil, undo.Journal(g.tree)
	for i, table := range g.policy.tables {
		if table == nil {
			continue
		}
		id := g.policy.domains[i].ID
		dir := g.tree.Domain(id)
		h := foundDomain{Index: i}
		for name, kHz := range map[string]*int{cpufreq.Floor: &h.Own.Min, cpufreq.Ceiling: &h.Own.Max} {
			text, err := g.tree.Read(dir, name)
			if err != nil {
				return err
			}
			if *kHz, err = strconv.Atoi(text); err != nil {
				return fmt.Errorf("%s holds %q where a frequency should be", g.tree.Path(dir, name), text)
			}
		}
		boost := g.policy.spec.name == nameBoost
		h.MovesFloor = boost || h.Own.Min > table[0] || isDisturbed(g.tree, g.policy.spec, g.policy.domains[i])
		g.found = append(g.found, h)

		var paths []string
		if !boost && !g.policy.spec.userspace {
			paths = append(paths, filepath.Join(dir, cpufreq.Ceiling))
		}
		if h.MovesFloor {
			paths = append(paths, filepath.Join(dir, cpufreq.Floor))
		}
		if g.policy.spec.userspace {
			// A governor forgets its tunables when it is left.
			paths = append(paths, filepath.Join(dir, cpufreq.Governor), filepath.Join(dir, cpufreq.SetSpeed))
			paths = append(paths, g.tree.Tunables(id, g.policy.domains[i].Governor)...)
		}
		for _, path := range paths {
			writable, err := cpufreq.Open(g.tree.Path(path), unix.O_WRONLY)
			if err == nil {
				_ = writable.Close() // Nothing was written.
				// A tunable that domains share is put back after the last of their governors.
				noted := func(s journal.Setting) bool { return s.Path == path }
				g.journal.Settings = slices.DeleteFunc(g.journal.Settings, noted)
				err = g.journal.Note(path)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// warnOfOwnLimits warns if the board's own limits leave the policy nothing to do. It
// also warns of a lowered ceiling, which it takes to be the user's.
func (g *Governor) warnOfOwnLimits() {
	for _, h := range g.found {
		id, kHz := g.policy.domains[h.Index].ID, g.policy.kHz[h.Index]
		table := g.policy.tables[h.Index]
		noEffect := h.Own.Max < table.Top() && h.Own.Max <= kHz
		if g.policy.spec.name == nameBoost {
			noEffect = h.Own.Min > table[0] && h.Own.Min >= kHz || h.Own.Max < kHz
		}
		switch {
		case noEffect:
			g.warn(warning.AlreadyLimited, fmt.Sprintf("domain %d was already held between %s and %s, "+
				"and the policy's %s does not narrow that; widen %s and %s, or choose another frequency",
				id, megahertz(h.Own.Min), megahertz(h.Own.Max), megahertz(kHz), cpufreq.Floor, cpufreq.Ceiling))
		case h.Own.Max < table.Top():
			g.warn(warning.CeilingFound, fmt.Sprintf("domain %d had a ceiling of %s, which was kept and put back; "+
				"if it was not yours, write %d to its %s",
				id, megahertz(h.Own.Max), table.Top(), cpufreq.Ceiling))
		}
	}
}
