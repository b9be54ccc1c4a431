package diff_test

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/google/pprof/profile"

	"leadfoot/analysis/diff"
)

// save writes a CPU profile in which main calls two functions.
func save(path string, parse, render time.Duration) error {
	p := &profile.Profile{
		SampleType: []*profile.ValueType{{Type: "cpu", Unit: "nanoseconds"}},
		PeriodType: &profile.ValueType{Type: "cpu", Unit: "nanoseconds"}, Period: int64(time.Millisecond),
	}
	for i, name := range []string{"main.main", "main.parse", "main.render"} {
		p.Function = append(p.Function, &profile.Function{ID: uint64(i + 1), Name: name})
		p.Location = append(p.Location,
			&profile.Location{ID: uint64(i + 1), Line: []profile.Line{{Function: p.Function[i]}}})
	}
	for i, used := range []time.Duration{parse, render} {
		p.Sample = append(p.Sample, &profile.Sample{
			Location: []*profile.Location{p.Location[i+1], p.Location[0]}, Value: []int64{int64(used)},
		})
	}
	var file bytes.Buffer
	if err := p.Write(&file); err != nil {
		return err
	}
	return os.WriteFile(path, file.Bytes(), 0o644)
}

// Recordings and the arms of an experiment are compared in the same way.
func ExampleCompare() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	before, after := filepath.Join(dir, "before.pprof"), filepath.Join(dir, "after.pprof")
	if err := errors.Join(save(before, time.Second, 3*time.Second),
		save(after, 3*time.Second, 3*time.Second)); err != nil {
		log.Fatal(err)
	}

	r, err := diff.Compare(before, after, diff.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("overlap %.2f\n", r.Overlap)
	for _, c := range r.Changes {
		fmt.Printf("%s %v: %+.3g %s\n", c.Kind, c.Path, c.Delta, r.Units)
	}
	// Output:
	// overlap 0.75
	// weight [main.main main.parse]: +2 seconds
}
