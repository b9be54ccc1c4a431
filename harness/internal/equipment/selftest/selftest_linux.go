package selftest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"leadfoot/harness/internal/equipment/doctor"
	"leadfoot/internal/text/plaintext"
)

// DefaultFile is where the result goes if [Options] names no other place.
const DefaultFile = "leadfoot-self-test.json"

// Options says what to test. All of it may be empty.
type Options struct {
	// Root, Board and Meter are as for a run, but the board is never simulated.
	Root, Board, Meter string
	// SecondMeter is another meter in the same supply, against which Meter is checked.
	SecondMeter string
	// File is where to write the result, for attaching to a report.
	File string
}

// Run tests the machine, writes what it found to w, and stores the file. A fault is an error.
// What could not be checked is not. If ctx ends, it puts the board back and stores nothing.
func Run(ctx context.Context, w io.Writer, o Options) error {
	p, err := newPlan(o)
	if err != nil {
		return err
	}
	path := cmp.Or(o.File, DefaultFile)
	file, err := newFile(path)
	if err != nil {
		return err
	}
	defer file.Discard()
	fmt.Fprintln(w, "Loading every core, for about 10 s. Leave the machine alone meanwhile.")
	e := p.gather(ctx)
	if ctx.Err() != nil {
		return errors.New("the self-test was interrupted, and wrote no file")
	}
	checks := e.checks()
	fmt.Fprintf(w, "\n%s\n\n", verdict(checks))
	for _, c := range checks {
		err = cmp.Or(err, c.Print(w))
	}
	if err := summarise(e, checks, p.Meter, o.SecondMeter).write(file); err != nil {
		return err
	}
	if err := file.Commit(); err != nil {
		return err
	}
	fmt.Fprintf(w, "\nAttach %s to a report. It holds nothing private.\n", plaintext.Terminal(path))
	if err == nil && slices.ContainsFunc(checks, isFault) {
		return errors.New("the self-test found a fault: fix what is marked FAIL")
	}
	return err
}

// verdict sums the checks up, and names the topics that did not pass.
func verdict(checks []check) string {
	topics := map[doctor.Level][]string{}
	for _, c := range checks {
		if !slices.Contains(topics[c.Level], c.Topic) {
			topics[c.Level] = append(topics[c.Level], c.Topic)
		}
	}
	text := "The self-test passed."
	if faults := topics[doctor.Fail]; len(faults) > 0 {
		text = "The self-test FAILED: " + strings.Join(faults, ", ") + "."
	}
	if warned := topics[doctor.Warn]; len(warned) > 0 {
		text += "\nWarnings: " + strings.Join(warned, ", ") + "."
	}
	if left := topics[doctor.Note]; len(left) > 0 {
		text += "\nNot checked: " + strings.Join(left, ", ") + "."
	}
	return text
}
