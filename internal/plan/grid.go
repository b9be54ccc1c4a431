package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// WithUncapped takes what [Arms] made from so many specs, and pairs policies with the arm that has the same
// other settings and no policy. It adds that arm where it is missing. This holds for swept policies, and for caps
// that have controls. Otherwise the effect of a cap would be mixed with that of a heap size.
func WithUncapped(arms []Arm, specs int) []Arm {
	arms = slices.Clone(arms)
	var added []Arm
	for i, a := range arms {
		hasControls := slices.ContainsFunc(arms, func(c Arm) bool { return c.ControlOf == a.Name })
		if i <= specs && !hasControls || !a.hasPolicy() || a.sameButForPolicy(arms[0]) {
			continue
		}
		known := slices.Concat(arms, added)
		uncapped := slices.IndexFunc(known, a.IsUncappedIn)
		if uncapped < 0 {
			added = append(added, a.withoutPolicy())
			known, uncapped = added, len(added)-1
		}
		arms[i].ComparedWith = known[uncapped].Name
	}
	return slices.Insert(arms, 1+specs, added...)
}

// IsUncappedIn reports whether b is this arm without its policy.
func (a Arm) IsUncappedIn(b Arm) bool {
	return !b.hasPolicy() && b.Control == "" && a.sameButForPolicy(b)
}

func (a Arm) hasPolicy() bool { return a.Policy != "" && !strings.EqualFold(a.Policy, "stock") }

func (a Arm) sameButForPolicy(b Arm) bool {
	return maps.Equal(a.Env, b.Env) && a.Governor == b.Governor && slices.Equal(a.Command, b.Command)
}

func (a Arm) withoutPolicy() Arm {
	label := a.Environ()
	if a.Governor != "" {
		label = append(label, "governor="+a.Governor)
	}
	if len(a.Command) > 0 {
		label = append(label, shellquote.Join(a.Command...))
	}
	return Arm{Name: strings.Join(label, " "), Env: maps.Clone(a.Env), Governor: a.Governor, Command: a.Command}
}
