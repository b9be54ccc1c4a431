package diff

import (
	"fmt"
	"slices"
	"strings"

	"leadfoot/analysis/diff/internal/cct"
	"leadfoot/analysis/internal/measure/stackprof"
	"leadfoot/analysis/internal/render/page"
	"leadfoot/analysis/internal/result/figure"
)

// The wording that the text and the page share.

func (r *Report) weight(x float64) string {
	switch r.Units {
	case "joules":
		return figure.SI(x, "J")
	case "seconds":
		return figure.Seconds(x)
	case "bytes":
		return figure.SI(x, "B")
	}
	return strings.TrimSpace(figure.SI(x, ""))
}

func (r *Report) signed(x float64) string {
	if x > 0 {
		return "+" + r.weight(x)
	}
	return r.weight(x)
}

func relative(a, b float64) string {
	switch {
	case a == 0:
		return ""
	case b >= 10*a:
		return "×" + figure.Number(b/a)
	case b >= a:
		return "+" + figure.Percent(b/a-1)
	}
	return "-" + figure.Percent(1-b/a)
}

func (r *Report) quantity() string {
	switch {
	case r.Sample == stackprof.EnergyType && r.A.Source != nil:
		return "Energy above idle"
	case r.Sample == "cpu":
		return "CPU time"
	}
	return r.Sample
}

func (s Side) describe() string {
	text := origin(s.Source)
	if s.Rail != nil {
		text += ", " + *s.Rail
	}
	if s.Runs > 1 {
		text += fmt.Sprintf("; mean of %d runs", s.Runs)
	}
	return text
}

// totals is a table of the whole and of each role.
func (r *Report) totals() *page.Table {
	// fields has the paths in the JSON of A, B and their difference.
	row := func(name string, a, b *float64, fields [3]string) page.Row {
		unknown := page.Cell{Text: figure.Unknown}
		cells := []page.Cell{{Text: name}, unknown, unknown, unknown, {}}
		if a != nil {
			cells[1] = page.Cell{Text: r.weight(*a), Value: a, Field: fields[0]}
		}
		if b != nil {
			cells[2] = page.Cell{Text: r.weight(*b), Value: b, Field: fields[1]}
		}
		if a != nil && b != nil {
			cells[3] = page.Cell{Text: r.signed(*b - *a), Value: new(*b - *a), Field: fields[2]}
			cells[4].Text = relative(*a, *b)
		}
		return page.Row{Cells: cells}
	}
	plus := func(sum, x *float64) *float64 {
		if sum == nil || x == nil {
			return nil
		}
		return new(*sum + *x)
	}
	t := &page.Table{
		Head: []string{"", "A", "B", "Change", ""},
		Rows: []page.Row{row(r.quantity(), &r.A.Total, &r.B.Total, [3]string{"a.total", "b.total", "delta"})},
	}
	collectorA, collectorB := new(0.0), new(0.0)
	var parts []page.Row
	for i, role := range r.Roles {
		path := fmt.Sprintf("roles.%d.", i)
		fields := [3]string{path + "a", path + "b", path + "delta"}
		if role.Name == string(stackprof.Application) {
			t.Rows = append(t.Rows, row("  application", role.A, role.B, fields))
			continue
		}
		collectorA, collectorB = plus(collectorA, role.A), plus(collectorB, role.B)
		parts = append(parts, row("    "+strings.ReplaceAll(role.Name, "_", " "), role.A, role.B, fields))
	}
	if parts != nil {
		t.Rows = slices.Concat(t.Rows, []page.Row{row("  collector", collectorA, collectorB, [3]string{})}, parts)
	}
	return t
}

// caution goes before all else, since it can make every change false.
func (r *Report) caution() string {
	if len(r.partial) == 0 {
		return ""
	}
	verb := " is"
	if len(r.partial) > 1 {
		verb = " are"
	}
	return strings.Join(r.partial, ", ") + verb + " cut short or damaged, " +
		"so the changes below may only show the missing part."
}

// withinNoise reports whether sampling alone could leave so little overlap.
func (r *Report) withinNoise(overlap float64) bool {
	const margin = 0.05 // ChanceOverlap is a mean, about which overlaps scatter.
	return len(r.partial) == 0 && overlap >= r.ChanceOverlap-margin
}

func (r *Report) summary() string {
	text := fmt.Sprintf("The trees overlap by %s.", figure.Percent(r.Overlap))
	if r.Overlap < r.Target && r.ChanceOverlap < r.Target {
		text = fmt.Sprintf("The trees overlap by %s, where sampling alone would leave about %s.",
			figure.Percent(r.Overlap), figure.Percent(r.ChanceOverlap))
	}
	n := len(r.Changes)
	if n == 0 && !r.Reached && !r.withinNoise(r.Overlap) {
		return text + " No single change stands above noise, and the difference is unexplained."
	}
	if n == 0 && len(r.Roles) > 0 && r.Overlap < 1 {
		return text + " No difference stands above noise in any one function; the totals by role are not tested."
	}
	if n == 0 {
		return text + " No difference stands above noise."
	}
	verb := "bring"
	if n == 1 {
		verb = "brings"
	}
	text += fmt.Sprintf(" %s %s the overlap to %s",
		figure.Count(int64(n), "change"), verb, figure.Percent(r.Changes[n-1].Overlap))
	switch target := figure.Percent(r.Target); {
	case r.Reached:
		return text + " (target " + target + ")."
	case r.result.Cut:
		return text + "; the list ends there, short of " + target + "."
	case r.withinNoise(r.Changes[n-1].Overlap):
		return text + "; what is missing to " + target + " is within noise."
	default:
		return text + "; no other single change stands above noise, and what is missing to " + target +
			" is unexplained."
	}
}

func (r *Report) weightsSummary() string {
	return fmt.Sprintf("After the shapes are matched, the calls that both sides have overlap by %s.",
		figure.Percent(r.Weights.Overlap))
}

func (r *Report) shapeSummary() string {
	return fmt.Sprintf("Of the nodes that are too heavy for sampling to miss, %s are on both sides.",
		figure.Percent(r.Shape.Overlap))
}

func (r *Report) noiseNote() string {
	if r.result.Repeated {
		return "Noise is that of sampling, and the spread between runs."
	}
	return fmt.Sprintf("With fewer than %d runs a side, a change of under %s counts as noise.",
		cct.MinRuns, figure.Percent(cct.Drift))
}

func (c Change) function() string {
	if len(c.Path) == 0 {
		return "(everything)"
	}
	return c.Path[len(c.Path)-1]
}

func (c Change) callers() []string { return c.Path[:max(0, len(c.Path)-1)] }

// detail says in a few words what a change is.
func (r *Report) detail(c Change) string {
	var text string
	span := r.weight(c.A) + " to " + r.weight(c.B)
	switch kind := cct.Kind(c.Kind); {
	case kind == cct.Rename:
		text = "was " + c.Was + "; " + span + " with callees"
	case kind == cct.Weight && c.Callees:
		text = span + " with callees"
	case kind == cct.Weight:
		text = span + " in its own code"
	case c.Callees && kind == cct.Insert:
		text = "new, with all that it calls"
	case c.Callees:
		text = "gone, with all that it calls"
	case kind == cct.Insert:
		text = "new frame over " + r.weight(c.Moved) + " of old work"
	default:
		text = "frame gone; its " + r.weight(c.Moved) + " of work stays"
	}
	role := " " + strings.ReplaceAll(c.Role, "_", " ")
	if c.Contexts > 1 {
		// Workers and assists share their code, and the role is one context's.
		text, role = text+", in "+figure.Count(int64(c.Contexts), "context"), ""
	}
	if c.Role != string(stackprof.Application) {
		text += "; GC" + role
	}
	return text
}
