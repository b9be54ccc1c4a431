package importer_test

import (
	"strings"
	"testing"
	"time"

	"leadfoot/harness"
)

func TestAClockThatIsSetOutsideTheCyclesIsNoRunTime(t *testing.T) {
	stamped := func(after time.Duration, text string) string {
		return time.Date(2026, 3, 4, 10, 0, 0, 0, time.UTC).Add(after).Format(time.RFC3339Nano) + " " + text + "\n"
	}
	// serving has a line every 20 s.
	serving := func(from, to time.Duration) (lines string) {
		for at := from; at <= to; at += 20 * time.Second {
			lines += stamped(at, "GET /")
		}
		return lines
	}
	const s, hour = time.Second, time.Hour
	cycles := stamped(300*time.Millisecond, cycleLine(1, 0.2)) + stamped(10*s, cycleLine(2, 9.9))
	late := stamped(0, cycleLine(50, 999.9)) + stamped(10*s, cycleLine(51, 1009.9))
	for name, c := range map[string]struct {
		log     string
		seconds float64
		stepped bool
	}{
		"after the last cycle": {cycles + stamped(5*hour, "bye"), 10, true},
		"after some lines":     {cycles + serving(20*s, 60*s) + serving(hour, hour+40*s), 60, true},
		"twice":                {cycles + serving(20*s, 60*s) + stamped(hour, "hi") + stamped(9*hour, "bye"), 60, true},
		"by two minutes":       {cycles + serving(20*s, 60*s) + serving(180*s, 240*s), 60, true},
		"between cycles without stamps": {stamped(0, "hello") + cycleLine(1, 0.2) + "\n" + stamped(s, "GET /") +
			cycleLine(2, 9.9) + "\n" + stamped(hour, "bye"), 10, true},
		"before a log's first cycle": {stamped(-hour, "GET /") + stamped(-20*s, "GET /") + late, 30, true},
		"not at all, with GOGC=off":  {cycles + serving(20*s, 600*s), 600, false},
		"not at all, while at rest":  {cycles + stamped(150*s, "bye"), 150, false},
	} {
		imported, report, err := importAndAnalyze(t, harness.ImportOptions{GCTrace: saveForImport(t, c.log)})
		if err != nil {
			t.Fatal(name, err)
		}
		if !within(report.DurationS, c.seconds, 0.001) ||
			strings.Contains(imported.String(), "the log's clock") != c.stepped {
			t.Errorf("%s: %g s\n%v", name, report.DurationS, imported)
		}
	}
}
