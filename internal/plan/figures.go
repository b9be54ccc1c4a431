package plan

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A Figure is a number that the load prints, or a batch job itself.
type Figure struct {
	Name string `json:"name"`
	// Pattern is a regular expression whose group is the number.
	Pattern string `json:"pattern"`
}

// The limits that every tuning knows. No figure can have their names.
const (
	MemoryLimit = "memory"
	TimeLimit   = "time"
)

var figureName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_.-]{0,19}$`)

const maxFigures = 20

// ParseFigures reads figures that are written as NAME=REGEXP. It does not compile their patterns.
func ParseFigures(specs []string) (figures []Figure, err error) {
	if len(specs) > maxFigures {
		return nil, fmt.Errorf("%d figures are too many; use at most %d", len(specs), maxFigures)
	}
	for _, spec := range specs {
		name, pattern, _ := strings.Cut(spec, "=")
		switch {
		case pattern == "":
			return nil, fmt.Errorf(`--figure %s is not NAME=REGEXP; write it as in 'p99=99%% in (\S+ secs)'`, spec)
		case !figureName.MatchString(name):
			return nil, fmt.Errorf("%q cannot name a figure; use one word of at most 20 letters and digits", name)
		case name == MemoryLimit || name == TimeLimit:
			return nil, fmt.Errorf("%s is what Leadfoot measures itself; give the figure another name", name)
		case slices.ContainsFunc(figures, func(f Figure) bool { return f.Name == name }):
			return nil, fmt.Errorf("two figures are named %q; give one another name", name)
		}
		figures = append(figures, Figure{name, pattern})
	}
	return figures, nil
}
