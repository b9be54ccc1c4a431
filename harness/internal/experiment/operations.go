package experiment

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/perf/benchfmt"
)

// A counter finds the number of operations in an output. The zero counter adds
// up the iterations of Go benchmark lines.
type counter struct{ pattern *regexp.Regexp }

// newCounter returns a counter that reads the group of the pattern's last
// match, or the zero counter for an empty pattern.
func newCounter(pattern string) (counter, error) {
	if pattern == "" {
		return counter{}, nil
	}
	re, err := regexp.Compile("(?m)" + pattern)
	if err != nil {
		return counter{}, fmt.Errorf("--ops: %w", err)
	}
	if re.NumSubexp() != 1 {
		return counter{},
			fmt.Errorf(`--ops %s needs one group in parentheses, around the count, as in '(\d+) requests in'`, pattern)
	}
	return counter{re}, nil
}

// wholeCount admits commas only between thousands, where they cannot be meant
// as a decimal mark.
var wholeCount = regexp.MustCompile(`^(\d{1,3}(,\d{3})+|[^,]+)$`)

// Count returns zero if there is no pattern and no benchmark line. If the count
// is a sum over several benchmarks, parts holds each one's iterations.
func (c counter) Count(output []byte) (count float64, parts []float64, err error) {
	if c.pattern == nil {
		count, parts = iterations(output)
		return count, parts, nil
	}
	matches := c.pattern.FindAllSubmatch(output, -1)
	if matches == nil {
		return 0, nil,
			fmt.Errorf("nothing that was printed matches --ops %s", strings.TrimPrefix(c.pattern.String(), "(?m)"))
	}
	text := strings.TrimSpace(string(matches[len(matches)-1][1]))
	count, err = strconv.ParseFloat(strings.ReplaceAll(text, ",", ""), 64)
	if err != nil || !wholeCount.MatchString(text) || !(count > 0) || math.IsInf(count, 0) {
		return 0, nil, errors.New("what --ops found is not a count above zero")
	}
	return count, nil, nil
}

func iterations(text []byte) (sum float64, parts []float64) {
	place := map[string]int{}
	for lines := benchfmt.NewReader(strings.NewReader(rejoined(text)), ""); lines.Scan(); {
		result, ok := lines.Result().(*benchfmt.Result)
		if !ok || result.Iters <= 0 {
			continue
		}
		name := result.GetConfig("pkg") + " " + result.Name.String()
		if _, seen := place[name]; !seen {
			place[name], parts = len(parts), append(parts, 0)
		}
		parts[place[name]] += float64(result.Iters)
		sum += float64(result.Iters)
	}
	if len(parts) < 2 {
		return sum, nil
	}
	return sum, parts
}

var (
	benchmarkName   = regexp.MustCompile(`^Benchmark\S* *\t`)
	benchmarkResult = regexp.MustCompile(`\s\d+\t *[\d.e+-]+ \S+/\S.*`)
)

// rejoined puts each benchmark's line together again. The testing package prints the name before the timed run and
// the result after it, so whatever the benchmark prints comes between the two.
func rejoined(output []byte) string {
	var text strings.Builder
	name := ""
	for line := range strings.Lines(string(output)) {
		name = cmp.Or(benchmarkName.FindString(line), name)
		if name == "" {
			text.WriteString(line)
		} else if result := benchmarkResult.FindString(line); result != "" {
			text.WriteString(name + result + "\n")
			name = ""
		}
	}
	return text.String()
}
