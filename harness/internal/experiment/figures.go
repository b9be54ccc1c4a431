package experiment

import (
	"fmt"
	"regexp"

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

// read takes each figure from the last match of its pattern.
func (r *figureReader) read(output []byte) (found []recording.Figure, err error) {
	const longestUnit = 30
	for i, f := range r.figures {
		matches := r.patterns[i].FindAllSubmatchIndex(output, -1)
		if matches == nil || matches[len(matches)-1][2] < 0 {
			return nil, fmt.Errorf("nothing that was printed matches --figure %s=%s", f.Name, f.Pattern)
		}
		start, end := matches[len(matches)-1][2], matches[len(matches)-1][3]
		// The text stays out of the errors, which go into reports. It can hold anything that was printed.
		q, err := quantity.ParseBefore(string(output[start:end]), string(output[end:min(end+longestUnit, len(output))]))
		if err != nil {
			return nil, fmt.Errorf("--figure %s matches, but %w; put the group around the number alone", f.Name, err)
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
