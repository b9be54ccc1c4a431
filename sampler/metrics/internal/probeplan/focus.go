package probeplan

import (
	"fmt"
	"strings"

	"leadfoot/sampler/metrics/internal/mdl"
)

// A Focus narrows a metric to where all of its parts hold. The zero Focus is the
// whole program.
type Focus struct {
	Package, Function string
	// Phase is "mark", from the start of a cycle to the end of its marking, or "off".
	Phase string
}

type focusPart struct {
	key  string
	path mdl.Path
	name *string
}

func (f *Focus) parts() []focusPart {
	return []focusPart{{
		"package", mdl.PackagePath, &f.Package,
	}, {"function", mdl.FunctionPath, &f.Function}, {"phase", mdl.PhasePath, &f.Phase}}
}

// ParseFocus reads a focus such as "package=encoding/json,phase=mark".
func ParseFocus(text string) (f Focus, err error) {
	const usage = "write it as package=NAME, function=NAME and phase=mark or off, joined by commas"
next:
	for part := range strings.SplitSeq(text, ",") {
		key, name, _ := strings.Cut(part, "=")
		for _, p := range f.parts() {
			if name = strings.TrimSpace(name); p.key == strings.TrimSpace(key) && name != "" && *p.name == "" {
				*p.name = name
				continue next
			}
		}
		return f, fmt.Errorf("the focus %q has no use for %q; %s, each at most once", text, part, usage)
	}
	if f.Phase != "" && f.Phase != "mark" && f.Phase != "off" {
		return f, fmt.Errorf("a focus cannot have the phase %q; choose mark, or off for the time between cycles",
			f.Phase)
	}
	return f, nil
}

// String returns the focus as ParseFocus reads it, or "program".
func (f Focus) String() string {
	var parts []string
	for _, p := range f.parts() {
		if *p.name != "" {
			parts = append(parts, p.key+"="+*p.name)
		}
	}
	if parts == nil {
		return "program"
	}
	return strings.Join(parts, ",")
}

// A Match holds the constraints by which a metric takes a focus.
type Match struct {
	// Replacement is nil if the base applies.
	Replacement *mdl.Constraint
	Flags       []*mdl.Constraint
}

// Match finds a constraint of m for each part of the focus. Of two that would
// replace the base, neither can be had.
func (f Focus) Match(d *mdl.Definitions, m *mdl.Metric) (match Match, err error) {
next:
	for _, p := range f.parts() {
		if *p.name == "" {
			continue
		}
		for _, k := range m.Replacements {
			if k.Path == p.path && match.Replacement != nil {
				return match, k.ID.Pos.Error(fmt.Sprintf("the focus %s needs both this and %s to replace the base; "+
					"narrow it by one of them", f, match.Replacement.ID.Text))
			} else if k.Path == p.path {
				match.Replacement = k
				continue next
			}
		}
		for _, use := range m.Uses {
			if k := d.Constraints[use.Text]; k.Path == p.path {
				if !k.Default {
					match.Flags = append(match.Flags, k)
				}
				continue next
			}
		}
		return match, m.ID.Pos.Error(fmt.Sprintf(`%s has no constraint for a %s; `+
			`add "constraint in%s%s;" to it, and mark its snippets "constrained"`,
			m.ID.Text, p.key, strings.ToUpper(p.key[:1]), p.key[1:]))
	}
	return match, nil
}
