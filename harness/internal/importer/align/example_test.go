package align_test

import (
	"fmt"
	"time"

	"leadfoot/harness/internal/importer/align"
)

func ExampleFind() {
	const ms = time.Millisecond
	var cycles []align.Span
	for _, start := range []time.Duration{40, 130, 290, 350, 560, 680, 750, 990, 1090, 1270, 1410, 1465} {
		cycles = append(cycles, align.Span{Start: start * ms, End: (start + 20) * ms})
	}

	// The meter was started 2.5 s before the program.
	trace := align.NewTrace(5*time.Second, ms)
	for end := time.Duration(0); end <= 5*time.Second; end += ms {
		watts := 3.0
		for _, c := range cycles {
			if at := end - 2500*ms; c.Start < at && at <= c.End {
				watts = 4.2
			}
		}
		trace.Add(end, ms, watts)
	}

	match, err := align.Find(cycles, trace)
	fmt.Println(match.Offset.Round(ms), err)
	// Output: 2.5s <nil>
}
