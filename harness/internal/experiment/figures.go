package experiment

import (
	"fmt"
	"regexp"
	"strings"

	"leadfoot/internal/plan"
	"leadfoot/internal/text/quantity"
	"leadfoot/recording"
)

// A figureReader finds the plan's figures in an output.
type figureReader struct {
	figures  []plan.Figure
	patterns []*regexp.Regexp
	// units has each figure's unit, once a run has printed it.
	units map[string]quantity.Unit
	// worked is set once a run has given all figures.
	worked bool
}

func newFigureReader(specs []string) (*figureReader, error) {
	figures, err := plan.ParseFigures(specs)
	if err != nil {
		return nil, err
	}
	r := &figureReader{figures: figures, units: map[string]quantity.Unit{}}
	for _, f := range figures {
		if _, err := regexp.Compile(f.Pattern); err != nil {
			return nil, fmt.Errorf("--figure %s: %w", f.Name, err)
		}
		re, err := regexp.Compile("(?m)" + f.Pattern)
		if err != nil || re.NumSubexp() != 1 {
			return nil, fmt.Errorf(`--figure %s needs one group in parentheses, around the number, `+
				`as in 'p99: (\S+)'; write any other group as (?:…)`, f.Name)
		}
		r.patterns = append(r.patterns, re)
	}
	return r, nil
}

// lineEnd is how a line can end in a terminal, on Windows, or in a table that is padded with spaces.
var lineEnd = regexp.MustCompile(`[ \t]*(?:\r*\n|\r)`)

// read takes each figure from the last match of its pattern.
func (r *figureReader) read(printed []byte) (found []recording.Figure, err error) {
	const longestUnit = 30
	output := lineEnd.ReplaceAllString(string(printed), "\n")
	for i, f := range r.figures {
		matches := r.patterns[i].FindAllStringSubmatchIndex(output, -1)
		if matches == nil || matches[len(matches)-1][2] < 0 {
			return nil, fmt.Errorf("nothing that was printed matches --figure %s=%s", f.Name, f.Pattern)
		}
		match := matches[len(matches)-1]
		start, end := match[2], match[3]
		// The text stays out of the errors, which go into reports. It can hold anything that was printed.
		q, err := quantity.ParseBefore(output[start:end], output[end:min(end+longestUnit, len(output))])
		if err != nil {
			return nil, fmt.Errorf("--figure %s matches, but %w; put the group around the number alone", f.Name, err)
		}
		if cutsNumber(output, match) {
			return nil, fmt.Errorf(`the group of --figure %s holds only a part of a number; `+
				`make it take all, as (\S+) does after a space`, f.Name)
		}
		if q.Value != 0 { // Zero is often printed without its unit.
			if before, seen := r.units[f.Name]; seen && before != q.Unit {
				return nil, fmt.Errorf("--figure %s is %s, and was %s before", f.Name, q.Unit.Words(), before.Words())
			}
			r.units[f.Name] = q.Unit
		}
		found = append(found, recording.Figure{Name: f.Name, Value: q.Value, Unit: string(q.Unit)})
	}
	r.worked = true
	return found, nil
}

// These match the text beside a group, if that is more of the same number. The h and m are those of 1h2m3s.
var (
	numberBefore, numberAfter       = regexp.MustCompile(`\d[.hm]?$`), regexp.MustCompile(`^(?:\.|[eE][-+]?)?\d`)
	thousandsBefore, thousandsAfter = regexp.MustCompile(`\d,$`), regexp.MustCompile(`^,\d{3}(?:\D|$)`)
)

// cutsNumber reports whether a match's group begins or ends inside a number, as that of (\d+)ms does in 12.5ms.
// A comma that the pattern itself matched is taken to be between two numbers.
func cutsNumber(output string, match []int) bool {
	start, end := match[2], match[3]
	before, group, after := output[max(start-2, 0):start], output[start:end], output[end:min(end+5, len(output))]
	if strings.TrimLeft(group, ".0123456789") == group {
		before = ""
	}
	if strings.TrimRight(group, "0123456789") == group {
		after = ""
	}
	return numberBefore.MatchString(before) || numberAfter.MatchString(after) ||
		start == match[0] && thousandsBefore.MatchString(before) || end == match[1] && thousandsAfter.MatchString(after)
}
