package importer_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"leadfoot/analysis"
	"leadfoot/harness"
	"leadfoot/internal/test/testenv"
	"leadfoot/recording"
)

func saveForImport(tb testing.TB, text string) string {
	tb.Helper()
	path := filepath.Join(tb.TempDir(), "input")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}

func importAndAnalyze(tb testing.TB, o harness.ImportOptions) (*harness.Imported, *analysis.Report, error) {
	tb.Helper()
	o.Output = filepath.Join(tb.TempDir(), "out.lfr")
	imported, err := harness.Import(tb.Context(), o)
	if err != nil {
		return nil, nil, err
	}
	f, err := recording.Open(o.Output)
	if err != nil {
		tb.Fatal(err)
	}
	report, err := analysis.Analyze(f)
	if err = errors.Join(err, f.Close()); err != nil {
		tb.Fatal(err)
	}
	return imported, report, nil
}

// dataIndex returns the rows of a folder's index.tsv, by column name.
func dataIndex(t *testing.T, folder string) (rows []map[string]string) {
	t.Helper()
	text, err := os.ReadFile(testenv.Data(t, folder, "index.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	for _, line := range lines[1:] {
		row, names := map[string]string{}, strings.Split(lines[0], "\t")
		for i, cell := range strings.Split(line, "\t") {
			row[names[i]] = cell
		}
		rows = append(rows, row)
	}
	return rows
}

func TestImportPublishedLogs(t *testing.T) {
	for _, row := range dataIndex(t, "gctrace") {
		name, cycles, forced := row["file"], 0, 0
		for process := 1; ; process++ {
			_, report, err := importAndAnalyze(t,
				harness.ImportOptions{GCTrace: testenv.Data(t, "gctrace", name), Process: process})
			if err != nil {
				if process == 1 && !strings.Contains(err.Error(), "Go 1.4") {
					t.Error(err)
				}
				break
			}
			first := report.Cycles[0]
			if got := fmt.Sprintf("%d %.3f", first.Number, first.StartS-0.0005+1e-9); process == 1 &&
				got != row["first_gc"]+" "+row["first_at_s"] || report.EnergyJ != nil {
				t.Errorf("%s: the first cycle is %s, and energy %v", name, got, report.EnergyJ)
			}
			for _, c := range report.Cycles {
				if cycles++; *c.Forced {
					forced++
				}
			}
		}
		if name == "local-go126-split-ansi.log" {
			row["whole_lines"] = "4" // Two more are in pieces.
		}
		if strconv.Itoa(cycles) != row["whole_lines"] || strconv.Itoa(forced) != row["forced"] {
			t.Errorf("%s: %d cycles, %d forced; the index has %s and %s",
				name, cycles, forced, row["whole_lines"], row["forced"])
		}
	}
}

func TestImportPublishedPowerFiles(t *testing.T) {
	assumed := map[string]string{
		"cm4-battery-gauge.csv":     "read as seconds",
		"pmt-dump-rocm.log":         `"device" was read as power`,
		"pmt-dump-two-channels.log": `"gpu_instant" was read as power`,
	}
	for _, row := range dataIndex(t, "meter") {
		name := row["file"]
		o := harness.ImportOptions{Power: testenv.Data(t, "meter", name)}
		imported, report, err := importAndAnalyze(t, o)
		if strings.Contains(name, "mislabelled") {
			if !strings.Contains(fmt.Sprint(err), "says mW, but") {
				t.Errorf("%s: %v", name, err)
			}
			o.Table.Power.Unit = "W"
			imported, report, err = importAndAnalyze(t, o)
		}
		if err != nil {
			t.Fatal(err)
		}
		want, _ := strconv.ParseFloat(row["trapezoid_J"], 64)
		off := *report.EnergyJ/want - 1
		t.Logf("%s: %.3f J, %+.3f%% from the index", name, *report.EnergyJ, 100*off)
		if !(math.Abs(off) < 0.005) || !strings.Contains(imported.String(), row["rows"]+" rows") {
			t.Errorf("%s:\n%v", name, imported)
		}
		if warnings := fmt.Sprint(report.Warnings); !strings.Contains(warnings, assumed[name]) ||
			strings.Contains(warnings, "readings_") {
			t.Errorf("%s: warnings %v", name, warnings)
		}
	}
}

// patternedRun returns a recording without a meter, of a program that draws
// 4 W for 20 s, and the file of a meter whose clock is 100 ppm fast.
func patternedRun(t *testing.T, seed uint64, offset time.Duration) (recorded, power string) {
	t.Helper()
	const start, length = recording.Time(8 * time.Second), 20 * time.Second
	var lfr bytes.Buffer
	w, err := recording.NewWriter(&lfr, recording.Header{Source: recording.NoSource})
	if err != nil {
		t.Fatal(err)
	}
	r := rand.New(rand.NewPCG(seed, 0))
	some := func() time.Duration { return time.Duration(30e6 + r.Int64N(80e6)) }
	var pulses []recording.Pulse
	for _, at := range []recording.Time{start.Add(-4 * time.Second), start.Add(length)} {
		for range 16 {
			p := recording.Pulse{Start: at.Add(some())}
			p.End = p.Start.Add(some())
			pulses, at = append(pulses, p), p.End
			w.Write(p)
		}
	}
	w.Write(recording.Program{Start: start, Events: "poll"})
	w.Write(recording.Exit{At: start.Add(length), Status: new(3)})
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	csv := []byte("Time (ms),Power (W)\n")
	for ms := range int((offset + length + 5*time.Second).Milliseconds()) {
		at, watts := start.Add(time.Duration(((float64(ms)-0.5)*1e6-float64(offset))/1.0001)), 2.7
		if at >= start && at < start.Add(length) {
			watts = 4
		}
		for _, p := range pulses {
			if p.Start <= at && at < p.End {
				watts = 6
			}
		}
		csv = fmt.Appendf(csv, "%d,%.3f\n", ms, watts+0.1*r.NormFloat64())
	}
	return saveForImport(t, lfr.String()), saveForImport(t, string(csv))
}

func TestImportAddsPowerByLoadPattern(t *testing.T) {
	const offset = 12345678 * time.Microsecond
	recorded, power := patternedRun(t, 1, offset)
	imported, report, err := importAndAnalyze(t, harness.ImportOptions{Recording: recorded, Power: power})
	if err != nil {
		t.Fatal(err)
	}
	if a := imported.Alignment; a.Method != "pattern" || (a.Offset-offset).Abs() > time.Millisecond ||
		math.Abs(a.Drift-100e-6) > 30e-6 {
		t.Errorf("alignment %+v", a)
	}
	if report.Source != recording.Measured || report.Events != "poll" || *report.ExitStatus != 3 ||
		math.Abs(*report.EnergyJ-80) > 0.05 {
		t.Errorf("%g J in %+v", *report.EnergyJ, report)
	}
	_, other := patternedRun(t, 2, offset)
	if _, _, err := importAndAnalyze(t, harness.ImportOptions{Recording: recorded, Power: other}); err == nil ||
		!strings.Contains(err.Error(), "load pattern") {
		t.Errorf("the power file of another run: %v", err)
	}
}

type interruptingReader func()

func (f interruptingReader) Read([]byte) (int, error) {
	f()
	return 0, io.EOF
}

func TestInterruptedImportKeepsTheOldFile(t *testing.T) {
	old := saveForImport(t, "precious")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	in := io.MultiReader(strings.NewReader("time_s,power_w\n0,3\n1,3\n"), interruptingReader(cancel))
	_, err := harness.Import(ctx, harness.ImportOptions{Power: "-", Stdin: in, Output: old, Force: true})
	kept, _ := os.ReadFile(old)
	left, _ := os.ReadDir(filepath.Dir(old))
	if !errors.Is(err, context.Canceled) || string(kept) != "precious" || len(left) != 1 {
		t.Errorf("%v; the old file holds %q, in %v", err, kept, left)
	}
}
