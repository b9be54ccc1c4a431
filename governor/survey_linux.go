package governor

import (
	"cmp"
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
)

// coolingPatience is how long a thermal limit is waited out.
var coolingPatience = 10 * time.Second

// A holding is a governed domain as it was found.
type holding struct {
	// Index is the domain's place among the board's.
	Index int
	Own   clocks.Range
	// MovesFloor is set for boost, and for a floor that a cap may have to go
	// below: kernels before 5.3 refuse limits that cross.
	MovesFloor bool
}

// survey reads all that the policy may change, at a moment when the kernel is
// not limiting: what is read then is its limit, and writing that back later
// would make it permanent.
func (g *Governor) survey() error {
	const pause = 50 * time.Millisecond
	var before []holding
	for deadline := time.Now().Add(coolingPatience); ; time.Sleep(pause) {
		cooling := g.tree.Cooling()
		if err := g.read(); err != nil {
			return err
		}
		cooling = cmp.Or(cooling, g.hardwareLimiter())
		narrowed := slices.ContainsFunc(g.holdings, func(h holding) bool {
			table := g.policy.tables[h.Index]
			return h.Own != clocks.Range{Min: table[0], Max: table.Top()}
		})
		// A limit outlasts its cause by a moment, so it must be seen twice.
		if cooling == "" && (!narrowed || slices.Equal(before, g.holdings)) {
			return nil
		}
		if before = g.holdings; cooling != "" {
			before = nil
		}
		if late := time.Now().After(deadline); late && cooling != "" {
			return fmt.Errorf("%s is holding the clock down, which hides the limit that would have to be put back; let the board cool and try again", cooling)
		} else if time.Now().After(deadline.Add(time.Second)) {
			return fmt.Errorf("something else keeps changing %s; stop it and try again", cpufreq.Ceiling)
		}
	}
}

// hardwareLimiter names what may be behind a lowered ceiling on a Snapdragon.
func (g *Governor) hardwareLimiter() string {
	for _, h := range g.holdings {
		id := g.policy.domains[h.Index].ID
		if g.tree.HasHardwareLimiter(g.tree.Domain(id)) && h.Own.Max < g.policy.tables[h.Index].Top() {
			return fmt.Sprintf("the hardware's thermal limiter on domain %d (or a %s of your own, which must be raised first)", id, cpufreq.Ceiling)
		}
	}
	return ""
}

func (g *Governor) read() error {
	g.holdings, g.journal = nil, undo.Journal(g.tree)
	for i, table := range g.policy.tables {
		if table == nil {
			continue
		}
		id := g.policy.domains[i].ID
		dir := g.tree.Domain(id)
		h := holding{Index: i}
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
		h.MovesFloor = boost || h.Own.Min > table[0]
		g.holdings = append(g.holdings, h)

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

// checkReach warns of a policy that the board's own settings leave no room,
// and of a lowered ceiling, which is taken for the user's.
func (g *Governor) checkReach() {
	for _, h := range g.holdings {
		id, kHz := g.policy.domains[h.Index].ID, g.policy.kHz[h.Index]
		switch table := g.policy.tables[h.Index]; {
		case g.policy.spec.name == nameBoost && (h.Own.Min > table[0] && h.Own.Min >= kHz || h.Own.Max < kHz),
			g.policy.spec.name != nameBoost && h.Own.Max < table.Top() && h.Own.Max <= kHz:
			g.warn("already_limited", fmt.Sprintf("domain %d was already held between %s and %s, and the policy's %s does not narrow that; widen %s and %s, or choose another frequency",
				id, megahertz(h.Own.Min), megahertz(h.Own.Max), megahertz(kHz), cpufreq.Floor, cpufreq.Ceiling))
		case h.Own.Max < table.Top():
			g.warn("ceiling_found", fmt.Sprintf("domain %d had a ceiling of %s, which was kept and put back; if it was not yours, write %d to its %s",
				id, megahertz(h.Own.Max), table.Top(), cpufreq.Ceiling))
		}
	}
}
