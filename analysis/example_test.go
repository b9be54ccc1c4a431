package analysis_test

import (
	"bytes"
	"fmt"
	"log"
	"net/http"
	"time"

	"leadfoot/analysis"
	"leadfoot/recording"
)

func ExampleAnalyze() {
	// A meter reads 3 W, and 4 W during a cycle of 20 ms.
	const ms = recording.Time(time.Millisecond)
	var file bytes.Buffer
	w, err := recording.NewWriter(&file, recording.Header{
		Source: recording.Simulated,
		Meter:  &recording.Meter{Scale: recording.Line{Gain: 0.001}, ReadsPower: true},
	})
	if err != nil {
		log.Fatal(err)
	}
	w.Write(recording.Program{Start: 1 * ms, Events: "gctrace"})
	w.Write(recording.Cycle{Number: 1, SweepTermination: 40 * ms, Mark: 40 * ms, MarkTermination: 60 * ms,
		End: 60 * ms})
	for end := ms; end <= 101*ms; end += ms {
		s := recording.Sample{End: end, Window: time.Millisecond, Raw: 3000}
		if end > 40*ms && end <= 60*ms {
			s.Raw = 4000
		}
		w.Write(recording.Samples{s})
	}
	w.Write(recording.Exit{At: 101 * ms})
	if err := w.Close(); err != nil {
		log.Fatal(err)
	}

	f, err := recording.NewFile(bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err != nil {
		log.Fatal(err)
	}
	report, err := analysis.Analyze(f)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("run: %.3f J\n", *report.EnergyJ)
	for _, c := range report.Cycles {
		fmt.Printf("cycle %d: %.3f J\n", c.Number, *c.EnergyJ)
	}
	// Telling what the collector caused takes a record of CPU use.
	fmt.Println(report.CollectorJ == nil, report.Warnings[0].Code)
	// Output:
	// run: 0.320 J
	// cycle 1: 0.080 J
	// true collector_unknown
}

func ExampleAnalyzeExperiment() {
	e, err := analysis.AnalyzeExperiment("../internal/test/compat/testdata/format1/experiment")
	if err != nil {
		log.Fatal(err)
	}
	for _, arm := range e.Arms[1:] {
		fmt.Printf("%s (%s): %s, energy %v\n", arm.Name, e.Source, arm.Verdict, arm.EnergyChange)
	}
	fmt.Println("costs over 5%:", e.CheckCost(0.05) != nil)
	// Output:
	// slow (simulated): inconclusive, energy +0.6% (-3.2% to +4.6%)
	// costs over 5%: false
}

func ExampleReport_WritePlot() {
	f, err := recording.Open("../internal/test/compat/testdata/format1/run.lfr")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = f.Close() }() // A plot reads the recording again.
	report, err := analysis.Analyze(f)
	if err != nil {
		log.Fatal(err)
	}
	var plot bytes.Buffer
	if err := report.WritePlot(&plot,
		analysis.PlotOptions{Name: "timeline", To: 200 * time.Millisecond, Format: "png"}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(http.DetectContentType(plot.Bytes()))
	// Output: image/png
}
