package trial

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"leadfoot/recording"
)

// TimingsVariable names the file to which a test binary appends a line after the counted run of each benchmark. The
// line has the benchmark's name, its count of operations, and the three numbers of each [Stretch].
const TimingsVariable = "LEADFOOT_TIMINGS"

// A GoTest says that a trial's command is a test binary that knows [TimingsVariable].
type GoTest struct {
	// Dir is the folder of its package, in which it runs.
	Dir string
	// Benchmark, unless empty, names the benchmark whose timer is marked in the recording.
	Benchmark string
}

// A Timing says when a benchmark's timer ran.
type Timing struct {
	Name       string
	Operations int
	// Stretches is not empty.
	Stretches []Stretch
}

// A Stretch reaches from a start of the timer to a stop. If the timer also stopped in between, Timed is less than that.
type Stretch struct {
	Start, End recording.Time
	Timed      time.Duration
}

// Timed is how long the timer ran.
func (t Timing) Timed() (sum time.Duration) {
	for _, s := range t.Stretches {
		sum += s.Timed
	}
	return sum
}

// Elapsed is the time from the timer's first start to its last stop.
func (t Timing) Elapsed() time.Duration {
	return t.Stretches[len(t.Stretches)-1].End.Sub(t.Stretches[0].Start)
}

// ParseTimings reads the file of [TimingsVariable].
func ParseTimings(text string) (timings []Timing, err error) {
	for line := range strings.Lines(text) {
		words := strings.Split(strings.TrimSuffix(line, "\n"), " ")
		var numbers []int64
		for _, word := range words[1:] {
			if n, err := strconv.ParseInt(word, 10, 64); err == nil {
				numbers = append(numbers, n)
			}
		}
		if len(numbers) != len(words)-1 || len(numbers)%3 != 1 || !strings.HasSuffix(line, "\n") {
			return nil, fmt.Errorf("the timing of %.60q is damaged; check that the disk has room", words[0])
		}
		t := Timing{Name: words[0], Operations: int(numbers[0])}
		for n := numbers[1:]; len(n) > 0; n = n[3:] {
			t.Stretches = append(t.Stretches, Stretch{recording.Time(n[0]), recording.Time(n[1]), time.Duration(n[2])})
		}
		if len(t.Stretches) > 0 && t.Operations > 0 {
			timings = append(timings, t)
		}
	}
	return timings, nil
}
