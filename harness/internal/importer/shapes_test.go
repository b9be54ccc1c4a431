package importer_test

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"leadfoot/analysis"
	"leadfoot/harness"
)

// The files in testdata/shapes are made up. Each has the shape of one that a meter or a log collector writes.
func shape(name string) string { return filepath.Join("testdata", "shapes", name) }

func within(got, want, share float64) bool { return math.Abs(got/want-1) <= share }

func TestPowerFilesOfEveryShape(t *testing.T) {
	type table = harness.PowerTable
	named := func(name string) harness.Column { return harness.Column{Name: name} }
	state := harness.Column{Name: "state", Unit: "W"}
	for _, c := range []struct {
		file  string
		table table
		// A file gives either so many joules, or a question with these words.
		joules   float64
		question string
	}{
		{"channels.csv", table{}, 0, `["usb_in" "io" "mem"]; choose one, as in --channel usb_in`},
		{"channels.csv", table{Channels: []string{"USB_IN"}}, 19.59, ""},
		{"channels.csv", table{Channels: []string{"usb"}}, 0, `names none of the rows`},
		{"adc-heading.csv", table{Volts: 5}, 0, "pass --sensor"},
		{"adc-heading.csv", table{Volts: 5, SensorCurve: "acs714"}, 1.283, ""},
		{"lookalike.csv", table{}, 66.17, ""},
		{"interval-column.csv", table{}, 48.94, ""},
		{"energy-counter.csv", table{}, 66.35, ""},
		{"energy-counter.csv", table{Power: named("3")}, 66.35, ""},
		{"small-load.csv", table{Volts: 3.3}, 0, "--current-unit uA for a mean of 0.0104"},
		{"small-load.csv", table{Volts: 3.3, Current: harness.Column{Unit: "uA"}}, 3.111e-5, ""},
		{"unnamed-column.csv", table{}, 77.81, ""},
		{"labelled-lines.txt", table{}, 50.65, ""},
		{"header-interval.csv", table{Volts: 5, SensorCurve: "acs714", Sensor: named("2")}, 0.1924, ""},
		{"meter-names.txt", table{}, 6.544, ""},
		{
			"truncated-step.csv",
			table{Volts: 5}, 0, "says 300 samples a second, but column 1, \"milliseconds\" rises at 333",
		},
		{"truncated-step.csv", table{Volts: 5, RateHz: 300}, 20.44, ""},
		{"on-change.csv", table{Power: state}, 0, "--hold after (3191 J)"},
		{"on-change.csv", table{Power: state, Hold: "after"}, 3191, ""},
		{"ranging-unit.txt", table{RateHz: 10, Volts: 5, Current: named("2")}, 177.4, ""},
		{"ranging-unit.txt", table{RateHz: 10, Volts: 5}, 177.4, ""},
		{"meter-timer.csv", table{}, 438, ""},
		{"minute-stamps.csv", table{}, 26470, ""},
		{"bytes-cells.csv", table{}, 56.62, ""},
	} {
		imported, report, err := importAndAnalyze(t, harness.ImportOptions{Power: shape(c.file), Table: c.table})
		switch {
		case c.question != "" && !strings.Contains(fmt.Sprint(err), c.question), c.question == "" && err != nil:
			t.Errorf("%s with %+v: got %v, want %q", c.file, c.table, err, c.question)
		case err == nil && (report.EnergyJ == nil || !within(*report.EnergyJ, c.joules, 0.01)):
			t.Errorf("%s: want %g J, got %+v\n%v", c.file, c.joules, report.Run, imported)
		}
	}
}

func joulesDuringGC(r *analysis.Report) (sum float64) {
	for _, c := range r.Cycles {
		if c.EnergyJ != nil {
			sum += *c.EnergyJ
		}
	}
	return sum
}

func TestWallClocksOfEveryShape(t *testing.T) {
	for _, c := range []struct {
		log, power     string
		offset, joules float64
		stepped        bool
	}{
		{"clock-step.log", "wall-clock-power.csv.gz", 6, 6.15, true},
		{"wall-clock-gc.log", "two-times.csv.gz", 6, 6.15, false},
		{"zone-name.log", "zone-name-power.csv.gz", 600, 1804, false},
		{"stamp-apart.json", "stamp-apart-power.csv.gz", 2, 15.8, false},
	} {
		// The syslog stamps have no zone, so they are in this computer's.
		if _, east := time.Now().Zone(); c.stepped && east != 0 {
			continue
		}
		imported, report, err := importAndAnalyze(t, harness.ImportOptions{
			GCTrace: shape(c.log), Power: shape(c.power),
		})
		if err != nil {
			t.Errorf("%s: %v", c.log, err)
			continue
		}
		if got := joulesDuringGC(report); !within(imported.Alignment.Offset.Seconds(), c.offset, 0.001) ||
			!within(got, c.joules, 0.01) || strings.Contains(imported.String(), "clock was set") != c.stepped {
			t.Errorf("%s: %g J during GC, want %g\n%v", c.log, got, c.joules, imported)
		}
	}
}

func cycleLine(number int, at float64) string {
	return fmt.Sprintf("gc %d @%.3fs 3%%: 0.050+100+0.050 ms clock, 0.20+1.0/100/0+0.20 ms cpu, "+
		"60->62->31 MB, 62 MB goal, 4 P", number, at)
}

func TestARunLastsAsLongAsItsLog(t *testing.T) {
	first, second := cycleLine(1, 0.2), cycleLine(2, 0.7)
	for name, log := range map[string]string{
		"every line stamped": "2026-03-04T10:00:00.300Z " + first + "\n2026-03-04T10:00:00.800Z " + second +
			"\n2026-03-04T10:00:30.000Z serving\n2026-03-04T10:01:00.000Z bye\n",
		"only the program's own lines stamped": "2026/03/04 10:00:00 listening\n" + first + "\n" + second +
			"\n2026/03/04 10:01:00 bye\n",
		"across midnight, beside another unit": "Mar 04 23:59:30.300 pi app[7]: " + first +
			"\nMar 04 23:59:30.800 pi app[7]: " + second + "\nMar 05 00:00:30.000 pi app[7]: bye\n" +
			"Mar 05 03:00:00.000 pi cron[9]: tick\n",
		"with a clock that is set back": "2026-03-04T11:00:00.300Z " + first + "\n2026-03-04T10:00:00.800Z " + second +
			"\n2026-03-04T10:01:00.000Z bye\n",
		"newest first": "2026-03-04T10:01:00.000Z bye\n2026-03-04T10:00:00.800Z " + second +
			"\n2026-03-04T10:00:00.300Z " + first + "\n",
		"with spaces that do not break": "10:00:00.300\u00a0pi\u00a0app[7]:\u00a0" + first +
			"\n10:00:00.800 pi app[7]: " + second + "\n10:01:00.000 pi app[7]: bye\n",
		"among thousands of lines": "10:00:00.300 pi app[7]: " + first + "\n10:00:00.800 pi app[7]: " + second + "\n" +
			strings.Repeat("10:00:30.000 pi app[7]: GET /\n", 2000) + "10:01:00.000 pi app[7]: bye\n" +
			strings.Repeat("10:02:00.000 pi cron[9]: tick\n", 2000) + "10:03:00.300 pi app[8]: " + first + "\n",
		"before a restart": "10:00:00.300 " + first + "\n10:00:00.800 " + second + "\n10:01:00.000 bye\n" +
			"10:05:00.100 hello\n10:05:00.300 " + cycleLine(1, 0.21) + "\n10:09:00.000 bye\n",
	} {
		imported, report, err := importAndAnalyze(t, harness.ImportOptions{GCTrace: saveForImport(t, log)})
		if err != nil || !within(report.DurationS, 60, 0.001) {
			t.Errorf("%s: %v\n%v", name, err, imported)
		}
	}
}

func TestJSONLogsOfEveryShape(t *testing.T) {
	const began = 1782900002000
	each := func(format, between string, stampScale int64) string {
		var records []string
		for n := range 3 {
			at := began + int64(n)*1000 + 300
			records = append(records, fmt.Sprintf(format, at*stampScale, cycleLine(n+1, float64(n)+0.2)))
		}
		return strings.Join(records, between)
	}
	for name, log := range map[string]string{
		"journalctl -o json-pretty": each("{\n\t\"MESSAGE\" : %[2]q,\n\t\"__REALTIME_TIMESTAMP\" : \"%[1]d\"\n}",
			"\n", 1e3),
		"an array on one line": "[" + each(`{"timestamp":%d,"message":%q}`, ",", 1) + "]",
		"records on one line":  each(`{"ts":%d,"msg":%q}`, " ", 1),
		"Loki": `{"data":{"result":[{"stream":{"pod":"a"},"values":[` + each(`["%d",%q]`, ",", 1e6) +
			`]}]}}`,
		"CloudWatch Insights": "[" +
			each(`[{"field":"@timestamp","value":"%d"},{"field":"@message","value":%q}]`, ",", 1) + "]",
		"cut short":     "[\n" + each("{\n\"timestamp\": %d,\n\"textPayload\": %q\n}", ",\n", 1) + ",\n{\n\"time",
		"after a brace": "{\n" + each("%d %s", "\n", 1),
	} {
		imported, _, err := importAndAnalyze(t, harness.ImportOptions{
			GCTrace: saveForImport(t, log), Power: shape("stamp-apart-power.csv.gz"),
		})
		if err != nil || !strings.Contains(imported.String(), "cycles: 3 ") ||
			!within(imported.Alignment.Offset.Seconds(), 2, 0.001) {
			t.Errorf("%s: %v\n%v", name, err, imported)
		}
	}
}

func TestZoneThatSeveralPlacesShareIsRefused(t *testing.T) {
	if name, _ := time.Date(2026, 7, 1, 0, 0, 0, 0, time.Local).Zone(); name == "IST" {
		t.Skip("this computer's zone settles it")
	}
	log := saveForImport(t, "Wed 2026-07-01 15:30:02 IST pi app[7]: "+cycleLine(1, 0.2))
	_, _, err := importAndAnalyze(t, harness.ImportOptions{GCTrace: log, Power: shape("stamp-apart-power.csv.gz")})
	if !strings.Contains(fmt.Sprint(err), "several zones are called IST; set TZ") {
		t.Error(err)
	}
}

func TestARunEndsWithItsPowerFile(t *testing.T) {
	log := "2026-07-01T10:00:02.300Z " + cycleLine(1, 0.2) + "\n2026-07-01T10:01:00.000Z bye\n"
	imported, report, err := importAndAnalyze(t, harness.ImportOptions{
		GCTrace: saveForImport(t, log), Power: shape("stamp-apart-power.csv.gz"),
	})
	if err != nil || !within(report.DurationS, 9.99, 0.001) || report.GCCost == nil {
		t.Errorf("%v\n%v", err, imported)
	}
}

func TestSharesLeaveOutWhatWasCutFromALog(t *testing.T) {
	log := cycleLine(1, 0.1) + "\n" + cycleLine(2, 0.4) + "\n" + cycleLine(900, 300) + "\n" + cycleLine(901, 300.4)
	_, report, err := importAndAnalyze(t, harness.ImportOptions{GCTrace: saveForImport(t, log)})
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	err = report.WriteText(&text, analysis.TextOptions{})
	if err != nil || !strings.Contains(text.String(), "40% of the 1.00 s that the log covers") {
		t.Error(err, text.String())
	}
}

func TestSharesAreOfTheTimeThatALogCovers(t *testing.T) {
	_, report, err := importAndAnalyze(t, harness.ImportOptions{GCTrace: shape("log-tail.log")})
	if err != nil {
		t.Fatal(err)
	}
	var text strings.Builder
	if err := report.WriteText(&text, analysis.TextOptions{}); err != nil {
		t.Fatal(err)
	}
	if !within(report.DurationS, 20, 0.01) || len(report.Cycles) != 15 ||
		!within(report.Cycles[0].StartS, 2400, 1e-6) || !strings.Contains(text.String(), "94%") {
		t.Error(text.String())
	}
}
