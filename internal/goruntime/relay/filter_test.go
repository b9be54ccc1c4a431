package relay

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"leadfoot/recording"
)

// Lines as the runtime writes them, with | between writes.
const (
	go126 = "gc |7| @|0.013|s |18|%|: |0.34|+|18|+|0.35| ms clock, |0.69|+|6.1|/|5.0|/|0|+|0.71| ms cpu, " +
		"|3|->|5|->|3| MB, |4| MB goal, |0| MB stacks, |0| MB globals, |2| P|\n"
	go117 = "gc |9| @|1.500|s |2|%: |0.1|+|8|+|0.2| ms clock, |0.2|+|1|/|2|/|3|+|0.4| ms cpu, |6|->|7|->|1| MB, " +
		"|8| MB goal, |4| P| (forced)|\n"
)

func writes(line string) []string { return strings.Split(line, "|") }
func whole(line string) string    { return strings.ReplaceAll(line, "|", "") }

func filtered(packets []string) (output string, lines []string) {
	f := filter{
		pass:    func(p []byte) { output += string(p) },
		found:   func(text []byte, _ recording.Time) { lines = append(lines, string(text)) },
		guessed: func() {},
	}
	for _, p := range packets {
		f.write([]byte(p), 1)
	}
	f.flush(1)
	return output, lines
}

// shuffled interleaves two writers and keeps the order of each.
func shuffled(r *rand.Rand, a, b []string) []string {
	var all []string
	for len(a)+len(b) > 0 {
		if r.IntN(len(a)+len(b)) < len(a) {
			all, a = append(all, a[0]), a[1:]
		} else {
			all, b = append(all, b[0]), b[1:]
		}
	}
	return all
}

func TestOutputInTheMiddleOfALineArrivesWhole(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		var own []string
		for i := range r.IntN(40) {
			own = append(own, []string{
				"line " + strconv.Itoa(i) + "\n", "no newline", "\x00\xff", whole(go126),
			}[r.IntN(4)])
		}
		output, lines := filtered(shuffled(r, own, slices.Concat(writes(go126), []string{forcedNotice}, writes(go117))))
		if output != strings.Join(own, "") || !slices.Equal(lines, []string{whole(go126), whole(go117)}) {
			t.Fatalf("wrote %q\ngot %q\nand lines %q", own, output, lines)
		}
	}
}

func TestLinesOfTwoProcessesAreTakenOutAndNeverBlended(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 2000 {
		packets := shuffled(r, writes(go126), writes(go117))
		output, lines := filtered(slices.Concat(packets, []string{"42"}, writes(go126)))
		if output != "42" || lines[len(lines)-1] != whole(go126) {
			t.Fatalf("from %q got %q and lines %q", packets, output, lines)
		}
		for _, l := range lines {
			if l != whole(go126) && l != whole(go117) {
				t.Fatalf("from %q got the blend %q", packets, l)
			}
		}
	}
}

func TestALineWithinAPauseOfAnotherSurvives(t *testing.T) {
	outer := writes(go126)
	for i := range outer {
		if output, lines := filtered(slices.Concat(outer[:i], writes(go117), outer[i:])); output != "" ||
			len(lines) != 2 {
			t.Errorf("after %d writes: output %q, lines %q", i, output, lines)
		}
	}
}

func TestOutputThatStartsLikeALineIsKept(t *testing.T) {
	for _, own := range []string{"gc |5|\n|next\n", "gc |took |5|\n", "gc ", "7|+|\n"} {
		if output, lines := filtered(writes(own)); output != whole(own) || lines != nil {
			t.Errorf("wrote %q, got %q and lines %q", own, output, lines)
		}
	}
}

func TestABareNumberOrNewlineAnywhereInALineStaysTheProgramsOwn(t *testing.T) {
	t.Run("plain", func(t *testing.T) { checkBareWrites(t, " P") })
	t.Run("forced", func(t *testing.T) { checkBareWrites(t, " P| (forced)") })
}

func checkBareWrites(t *testing.T, ending string) {
	t.Helper()
	next := writes(strings.NewReplacer("|7|", "|8|", " P", ending).Replace(go126))
	own := []string{"item ", "2670", "\n", "item 2671", "\n"}
	r := rand.New(rand.NewPCG(3, 3))
	for at := range next {
		for range 50 {
			end := min(len(next), at+3)
			packets := slices.Concat(writes(go126), next[:at], shuffled(r, own, next[at:end]), next[end:])
			if output, lines := filtered(packets); output != strings.Join(own, "") || len(lines) != 2 ||
				!strings.HasPrefix(strings.Join(next, ""), strings.TrimSpace(lines[1])) {
				t.Fatalf("from %q\ngot %q and lines %q", packets[len(next):], output, lines)
			}
		}
	}
}

func TestDoubtEnds(t *testing.T) {
	output := ""
	f := filter{pass: func(p []byte) { output += string(p) }}
	f.write([]byte("gc "), 1)
	f.write([]byte("prompt>"), 2)
	if f.expire(recording.Time(maxHold + time.Millisecond)); output != "gc prompt>" {
		t.Errorf("after the wait the output is %q", output)
	}
}

func TestAnUndisturbedLineAllocatesNothing(t *testing.T) {
	lines := 0
	f := filter{found: func([]byte, recording.Time) { lines++ }}
	var packets [][]byte
	for _, w := range writes(go126) {
		packets = append(packets, []byte(w))
	}
	allocations := testing.AllocsPerRun(10, func() {
		for _, p := range packets {
			f.write(p, 1)
		}
	})
	if allocations > 0 || lines != 11 {
		t.Errorf("%v allocations for each of %d lines", allocations, lines)
	}
}
