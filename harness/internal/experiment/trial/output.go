package trial

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/perf/benchfmt"
)

const keptBytes = 1 << 20

// An Output keeps at least the last mebibyte that was written to it. It may be
// used from several goroutines.
type Output struct {
	mu   sync.Mutex
	text []byte
}

func (o *Output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.text = append(o.text, p...); len(o.text) > 2*keptBytes {
		o.text = o.text[:copy(o.text, o.text[len(o.text)-keptBytes:])]
	}
	return len(p), nil
}

func (o *Output) bytes() []byte {
	o.mu.Lock()
	defer o.mu.Unlock()
	return bytes.Clone(o.text)
}

// Tail returns the last few lines, to explain a failure.
func (o *Output) Tail() string {
	const mostLines, mostBytes = 20, 2000
	text := bytes.TrimSpace(o.bytes())
	lines := strings.Split(string(text[max(len(text)-mostBytes, 0):]), "\n")
	return strings.ToValidUTF8(strings.Join(lines[max(len(lines)-mostLines, 0):], "\n"), "?")
}

// A Counter finds the number of operations in an output. The zero Counter adds
// up the iterations of Go benchmark lines.
type Counter struct{ pattern *regexp.Regexp }

// NewCounter returns a Counter that reads the group of the pattern's last
// match, or the zero Counter for an empty pattern.
func NewCounter(pattern string) (Counter, error) {
	if pattern == "" {
		return Counter{}, nil
	}
	re, err := regexp.Compile("(?m)" + pattern)
	if err != nil {
		return Counter{}, fmt.Errorf("--ops: %w", err)
	}
	if re.NumSubexp() != 1 {
		return Counter{}, fmt.Errorf(`--ops %s needs one group in parentheses, around the count, as in '(\d+) requests in'`, pattern)
	}
	return Counter{re}, nil
}

// wholeCount admits commas only between thousands, where they cannot be meant
// as a decimal mark.
var wholeCount = regexp.MustCompile(`^(\d{1,3}(,\d{3})+|[^,]+)$`)

// Count returns zero if there is no pattern and no benchmark line. If the count
// is a sum over several benchmarks, parts holds each one's iterations.
func (c Counter) Count(o *Output) (count float64, parts []float64, err error) {
	if c.pattern == nil {
		count, parts = iterations(o.bytes())
		return count, parts, nil
	}
	matches := c.pattern.FindAllSubmatch(o.bytes(), -1)
	if matches == nil {
		return 0, nil, fmt.Errorf("nothing that was printed matches --ops %s", strings.TrimPrefix(c.pattern.String(), "(?m)"))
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
	for lines := benchfmt.NewReader(bytes.NewReader(text), ""); lines.Scan(); {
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
