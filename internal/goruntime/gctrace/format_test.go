package gctrace

import (
	"strings"
	"testing"
)

// The three readers of the description must agree on a line, write by write.
func TestEveryReaderFollowsTheSameWrites(t *testing.T) {
	const times = "0.034|+|18|+|0.35| ms clock, |0.69|+|6.1|/|5.0|/|0|+|0.71| ms cpu, |3|->|5|->|3| MB, "
	for _, line := range []string{
		"7| @|0.013|s |18|%: |" + times + "|4| MB goal, |2| P",
		"7| @|0.013|s |18|%| (checking)|: |" + times + "|4| MB goal, |0| MB stacks, |0| MB globals, |2| P",
	} {
		text, at := Opening, Place(0)
		for write := range strings.SplitSeq(line, "|") {
			ok := at.Number().Fits(write)
			if IsText(write) {
				at, ok = at.After(write)
			}
			if text += write; !ok || Prefix(text+"other text") != text {
				t.Fatalf("at the end of %q: accepted %v, prefix %q", text, ok, Prefix(text+"other text"))
			}
		}
		if end, ok := at.After("\n"); !ok || end != End {
			t.Errorf("%q does not end with a newline", text)
		}
		if l, err := Parse(text); err != nil || l.Number != 7 || l.Heap.GoalBytes != 4<<20 || l.Procs != 2 {
			t.Errorf("Parse(%q) = %+v, %v", text, l, err)
		}
	}
}

func TestMillisecondsEndWhereTheRuntimeEndsThem(t *testing.T) {
	for text, want := range map[string]string{
		"0.0345": "0.034", "0.345": "0.34", "3.45": "3.4", "34.5": "34", "0.3": "0", "0.03": "0", "012": "0",
		"08.12": "0", "3": "",
	} {
		if got := exactly[millis].FindString(text); got != want {
			t.Errorf("%q begins with the number %q, want %q", text, got, want)
		}
	}
}
