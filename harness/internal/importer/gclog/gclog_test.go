package gclog

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"leadfoot/internal/goruntime/gctrace"
	"leadfoot/recording"
)

var started = time.Date(2026, 4, 30, 23, 59, 59, 0, time.UTC)

// A printed line comes with the time at which a collector would stamp it.
type printed struct {
	text string
	line gctrace.Line
	at   time.Time
}

func program(r *rand.Rand, cycles, procs int) (out []printed) {
	at := 0
	for n := 1; n <= cycles; n++ {
		at += 40 + r.IntN(300)
		text := fmt.Sprintf("gc %d @%d.%03ds %d%%: 0.0%d+%s+0.%d ms clock, 0.12+1.%d/%d/0+0.48 ms cpu, %d->%d->4 MB, "+
			"9 MB goal, %s%d P%s",
			n, at/1000, at%1000, r.IntN(12), 10+r.IntN(90), []string{"17", "5.6", "0"}[r.IntN(3)], 10+r.IntN(90),
			r.IntN(10), 10+r.IntN(20), 8+r.IntN(4), 12+r.IntN(4),
			[]string{"", "0 MB stacks, 1 MB globals, "}[procs%2], procs, []string{"", "", " (forced)"}[r.IntN(3)])
		l, err := gctrace.Parse(text)
		if err != nil {
			panic(err)
		}
		out = append(out, printed{text, l, started.Add(end(l) + time.Millisecond)})
	}
	return out
}

func linesOf(ps []printed) (lines []gctrace.Line) {
	for _, p := range ps {
		lines = append(lines, p.line)
	}
	return lines
}

func quoted(s string) string {
	b, _ := json.Marshal(s) // A string always encodes.
	return string(b)
}

// wrappers put round a line what log collectors do. Those that end in @ add a time.
var wrappers = map[string]func(string, time.Time) string{
	"plain": func(s string, _ time.Time) string { return s },
	"colour": func(s string, _ time.Time) string {
		return "\x1b[31m" + strings.Replace(s, "@", "\x1b[1m@", 1) + "\x1b[0m"
	},
	"compose":   func(s string, _ time.Time) string { return "\x1b[36mweb-1  | \x1b[0m" + s },
	"mid-line":  func(s string, _ time.Time) string { return "progress 41%... " + s },
	"pretty":    func(s string, _ time.Time) string { return `    "text": ` + quoted(s) + "," },
	"journal @": func(s string, t time.Time) string { return t.Format("Jan 02 15:04:05") + " pi app[812]: " + s },
	"ISO @": func(s string, t time.Time) string {
		return t.In(time.FixedZone("", -5*3600)).Format("2006-01-02T15:04:05.000000-0700") + " pi app[812]: " + s
	},
	"kubectl @": func(s string, t time.Time) string {
		return "[pod/web-7/app] " + t.Format(time.RFC3339Nano) + " " + s
	},
	"CRI @": func(s string, t time.Time) string { return t.Format(time.RFC3339Nano) + " stderr F " + s },
	"ts @": func(s string, t time.Time) string {
		return fmt.Sprintf("%d.%06d %s", t.Unix(), t.Nanosecond()/1000, s)
	},
	"CloudWatch @":   func(s string, t time.Time) string { return fmt.Sprintf("%d,%q", t.UnixMilli(), s) },
	"Loki @":         func(s string, t time.Time) string { return fmt.Sprintf("%d\t%s", t.UnixNano(), s) },
	"logfmt epoch @": func(s string, t time.Time) string { return fmt.Sprintf("ts=%d msg=%q", t.UnixMilli(), s) },
	"logfmt @": func(s string, t time.Time) string {
		return "time=" + t.Format(time.RFC3339Nano) + ` level=info msg="` + s + `"`
	},
	"docker @": func(s string, t time.Time) string {
		return `{"log":` + quoted(s+"\n") + `,"stream":"stderr","time":"` + t.Format(time.RFC3339Nano) + `"}`
	},
	"journald @": func(s string, t time.Time) string {
		return fmt.Sprintf(`{"_PID":"812","MESSAGE":%s,"__REALTIME_TIMESTAMP":"%d"}`, quoted(s), t.UnixMicro())
	},
}

var noise = []string{"GC forced", "scvg: 0 MB released", "pacer: assist ratio=+1.5e+000 (scan 4 MB in 7->9 MB) " +
	"workers=1+0", "", "gc is on", `{"msg":"ready"}`, "listening on :80"}

func zipped(s string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = io.WriteString(w, s) // A buffer does not fail.
	_ = w.Close()
	return b.String()
}

var encodings = []func(string) string{
	strings.Clone, zipped,
	func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
	func(s string) string {
		s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
		return s
	},
}

func mustRead(t *testing.T, text string) *Log {
	t.Helper()
	log, err := Read(strings.NewReader(text))
	if err != nil {
		t.Fatalf("%v in\n%.2000s", err, text)
	}
	return log
}

func TestSameLogSavedAnyWay(t *testing.T) {
	for name, wrap := range wrappers {
		for seed, encode := range encodings {
			r := rand.New(rand.NewPCG(uint64(seed), 1))
			want, text := program(r, 30, 1+seed), ""
			for _, p := range want {
				text += wrap(noise[r.IntN(len(noise))], p.at) + "\n" + wrap(p.text, p.at) + "\n"
			}
			log := mustRead(t, encode(text))
			p := log.Processes[0]
			if len(log.Processes) != 1 || !slices.Equal(p.Lines, linesOf(want)) || len(log.Warnings) > 0 {
				t.Errorf("%s, encoding %d: %d processes, %d lines, %v",
					name, seed, len(log.Processes), len(p.Lines), log.Warnings)
			}
			truth := p.Started
			truth.Clock = time.Duration(started.UnixNano()) + truth.East
			if off := p.Started.Sub(truth, time.UTC); strings.HasSuffix(name, "@") != (p.Stamps > 0) ||
				p.Stamps > 0 && off.Abs() > 4*p.StartedError() {
				t.Errorf("%s: %d stamps put the start off by %v", name, p.Stamps, off)
			}
		}
	}
}

// writes matches the pieces in which the runtime prints a line.
var writes = regexp.MustCompile(`gc |[\d.]+| @|s |%|: |\+|/|->| ms \w+, | MB(?: \w+)?, | P| \(forced\)|\n`)

func TestLinesSplitByAnotherWriter(t *testing.T) {
	for other, allMend := range map[string]bool{
		"\x1b[32mINF\x1b[0m served\n": true, "2026/04/30 23:59:59 served\n": true,
		`{"level":"info","msg":"served"}` + "\n": true,
		"23:59:59.120 served\n":                  true, "42 served\n": false,
	} {
		for seed := range uint64(20) {
			r := rand.New(rand.NewPCG(seed, 2))
			want, text := program(r, 20, 1+int(seed%4)), other
			for i, p := range want {
				for _, piece := range writes.FindAllString(p.text+"\n", -1) {
					if text += piece; i > 0 && r.IntN(15) == 0 {
						text += other
					}
				}
			}
			log := mustRead(t, text)
			got := log.Processes[0].Lines
			for _, l := range got {
				if l.Number > 20 || l != want[l.Number-1].line {
					t.Fatalf("%q, seed %d: misread %+v", other, seed, l)
				}
			}
			if len(log.Processes) != 1 || allMend && (len(got) != 20 || log.Mended == 0) ||
				len(got) < 20 && log.Unreadable.Count == 0 {
				t.Errorf("%q, seed %d: %d processes, %d lines, %v",
					other, seed, len(log.Processes), len(got), log.Unreadable)
			}
		}
	}
}

func TestLogCutAnywhere(t *testing.T) {
	want := program(rand.New(rand.NewPCG(1, 3)), 2, 16)
	last := strings.TrimSuffix(want[1].text, " (forced)")
	for cut := len("gc 2 @"); cut < len(last); cut++ {
		log := mustRead(t, want[0].text+"\n"+last[:cut])
		if len(log.Processes[0].Lines) != 1 || log.Unreadable.Count != 1 ||
			!strings.HasSuffix(log.Warnings[0].Message, ": 1 (line 2)") {
			t.Fatalf("cut to %q: %+v", last[:cut], log)
		}
	}
	var text string
	for _, p := range program(rand.New(rand.NewPCG(1, 3)), 2000, 4) {
		text += p.text + "\n"
	}
	whole := zipped(text)
	if log := mustRead(t, whole[:len(whole)/2]); len(log.Processes[0].Lines) < 500 ||
		log.Warnings[0].Code != "log_cut" {
		t.Errorf("half a gzip: %v", log.Warnings)
	}
}

func TestProcessesAreToldApart(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 4))
	a, b, c := program(r, 12, 4), program(r, 12, 4), program(r, 12, 2)
	var restart, labelled, unlabelled, alike string
	for _, p := range slices.Concat(a, b) {
		restart += p.text + "\n"
	}
	for i := range a {
		labelled += "api-1 | " + a[i].text + "\ndb-1  | " + b[i].text + "\n"
		unlabelled += a[i].text + "\n" + c[i].text + "\n"
		alike += a[i].text + "\n" + b[i].text + "\n"
	}
	for text, second := range map[string][]printed{restart: b, labelled: b, unlabelled: c} {
		log := mustRead(t, text)
		if p := log.Processes; len(p) != 2 || !slices.Equal(p[0].Lines, linesOf(a)) ||
			!slices.Equal(p[1].Lines, linesOf(second)) || len(log.Warnings) > 0 {
			t.Errorf("%d processes, %v, in\n%s", len(p), log.Warnings, text)
		}
	}
	if log := mustRead(t, alike); len(log.Warnings) != 1 || log.Warnings[0].Code != "processes_interleaved" {
		t.Errorf("processes that look alike: %v", log.Warnings)
	}
}

func TestMissingAndRepeatedLines(t *testing.T) {
	p := program(rand.New(rand.NewPCG(1, 5)), 5, 4)
	log := mustRead(t, p[0].text+"\n"+p[0].text+"\n"+p[1].text[40:]+"\n"+p[4].text)
	cycles, missed := log.Processes[0].Cycles(1)
	if len(cycles) != 2 || !slices.Equal(missed, []recording.Missed{{First: 2, Count: 3}}) || len(log.Warnings) != 2 {
		t.Errorf("%d cycles, missed %v, %v", len(cycles), missed, log.Warnings)
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"hello\n":           "GODEBUG=gctrace=1",
		"gc 1 @0.004s 3%: ": "no gctrace line is whole",
		"gc9(2): 1+0+700+30 us, 2 -> 4 MB, 70 (90-20) objects\n": "Go 1.4",
		strings.Repeat("x", maxLine+1):                           "limit of 16 MiB",
	} {
		if _, err := Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	p := program(rand.New(rand.NewPCG(1, 6)), 2, 3)
	for _, wrap := range wrappers {
		f.Add(wrap(p[0].text, p[0].at) + "\n" + wrap(strings.Replace(p[1].text, "+", "INF\n+", 1), p[1].at))
	}
	f.Fuzz(func(t *testing.T, text string) {
		log, err := Read(strings.NewReader(text))
		if err != nil {
			return
		}
		for _, p := range log.Processes {
			cycles, _ := p.Cycles(1)
			last := recording.Cycle{Number: -1}
			for _, c := range cycles {
				if c.Number <= last.Number || !slices.IsSorted([]recording.Time{
					last.End, c.SweepTermination, c.Mark, c.MarkTermination, c.End,
				}) {
					t.Fatalf("%+v follows %+v", c, last)
				}
				last = c
			}
		}
	})
}
