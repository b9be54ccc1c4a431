package plan

import (
	"fmt"
	"slices"
	"strings"

	"leadfoot/internal/text/quantity"
)

// TuneCommand is the command in the goal of a tuning. Its rounds have one of two purposes. A stage that confirms has
// the baseline and one other arm, and only the last such stage counts.
const (
	TuneCommand = "tune"
	Search      = "search"
	Confirm     = "confirm"
)

// IsTuning reports whether the plan looks for the best setting.
func (p *Plan) IsTuning() bool { return p.Goal != nil && p.Goal.Command == TuneCommand }

// A Limit is what the choice of a tuning must keep to.
type Limit struct {
	// Name is [MemoryLimit], [TimeLimit] or that of a figure. A time that is a fraction is a slowdown.
	Name string `json:"name"`
	quantity.Quantity
	// AtLeast makes it a lower limit.
	AtLeast bool `json:"at_least,omitempty"`
}

// IsSlowdown reports whether the limit is on the change of time, and not on a figure of each run.
func (l Limit) IsSlowdown() bool { return l.Name == TimeLimit && l.Unit == quantity.Fraction }

// Allows reports whether a value keeps to the limit.
func (l Limit) Allows(x float64) bool { return l.AtLeast && x >= l.Value || !l.AtLeast && x <= l.Value }

// ParseLimits reads limits that are written as NAME=VALUE, NAME<=VALUE or NAME>=VALUE.
func ParseLimits(specs []string, figures []Figure) (limits []Limit, err error) {
	known := []string{MemoryLimit, TimeLimit}
	for _, f := range figures {
		known = append(known, f.Name)
	}
	for _, spec := range specs {
		name, text, isPair := strings.Cut(spec, "=")
		l := Limit{Name: strings.TrimRight(name, "<> "), AtLeast: strings.HasSuffix(strings.TrimSpace(name), ">")}
		l.Quantity, err = quantity.Parse(text)
		isMemory, isTime := l.Name == MemoryLimit, l.Name == TimeLimit
		switch {
		case !isPair:
			return nil, fmt.Errorf("--limit %s is not NAME=VALUE; write it as in memory=120MiB or p99=200ms", spec)
		case !slices.Contains(known, l.Name):
			return nil, fmt.Errorf("there is no limit %q; choose from %s, or define it with --figure %[1]s=REGEXP",
				l.Name, strings.Join(known, ", "))
		case err != nil:
			return nil, fmt.Errorf("--limit %s: %w", spec, err)
		case isMemory && (l.Unit != quantity.Bytes || l.Value <= 0 || l.AtLeast):
			return nil, fmt.Errorf("--limit %s is not the most memory; write it as in memory=120MiB", spec)
		case isTime && (l.Unit != quantity.Seconds && !l.IsSlowdown() || l.Value < 0 || l.AtLeast):
			return nil, fmt.Errorf("--limit %s is not the longest time or slowdown; write time=1.5s or time=5%%", spec)
		case slices.ContainsFunc(limits, func(m Limit) bool { return m.Name == l.Name }):
			return nil, fmt.Errorf("there are two limits on %s; keep one", l.Name)
		}
		limits = append(limits, l)
	}
	return limits, nil
}
