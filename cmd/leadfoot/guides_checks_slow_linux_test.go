//go:build slow

package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/google/pprof/profile"

	"leadfoot/analysis"
)

// printedBy pairs a pattern of commands with what they must print. Every pair that fits a command applies.
var printedBy = [][2]string{
	{`leadfoot run `, `(?s)During [1-9]\d* GC cycle.*Recorded in \S+\.lfr`},
	{`leadfoot run .*--allocators`, `(?m)^Allocated by .*\n.*main\.newList`},
	{`leadfoot ab `, `(?s)\d+ arms.* \d+ rounds`},
	{`leadfoot tune `, `GOGC|GOMAXPROCS|-Xmx|Keep what you have`},
	{`leadfoot model `, `(?s)cap.*wait`},
	{`leadfoot bench `, `Parse.*J`},
	{`leadfoot report \S+$`, `GC cycle|\d+ arms, \d+ rounds`},
	{`leadfoot diff \S+ \S+$`, `overlap|within noise`},
	{`leadfoot demo`, `(?s)GC cycles.*arms, \d+ rounds`},
	{`leadfoot doctor`, `Passed: [1-9]`},
	{`leadfoot doctor .*--local-meter`, `clock is matched`},
	{`leadfoot calibrate`, `(?i)stored`},
	{`leadfoot version`, `^leadfoot \S+ linux/`},
	{`leadfoot import .*(ppk2\.csv|daq\.lvm)`, `the program started (2\.99|3\.00)\d+ s after`},
	{`go tool pprof`, `(?s)Leadfoot source: .*flat%.*(runtime|main)\.`},
	{`curl .*/metrics`, `(?m)^leadfoot_gc_cycles_total\S* [1-9]`},
	{`sha256sum`, `: OK`},
}

var (
	namesOutput   = regexp.MustCompile(` (?:-o|--output|--dir|--keep) ([\w./-]+)`)
	measuresPower = regexp.MustCompile(`leadfoot (run|ab|tune|model) |sudo leadfoot demo`)
	lostBaseline  = regexp.MustCompile(`Left out: round \d+ of baseline`)
)

// isRightStatus allows a status other than 0 only where that is the right answer in this test.
func isRightStatus(line, out string, status int) bool {
	switch {
	case status == 3 && strings.Contains(line, "leadfoot bench"): // A busy machine gives no verdict in so short a time.
		return true
	case status == 1 && strings.Contains(line, "leadfoot doctor"): // The stand-in meters read a steady current.
		return strings.Contains(out, "did not follow pulses") && strings.Contains(out, "Failed: 1.")
	}
	return status == 0
}

// check returns what is wrong with a command's output, or with the files that it names.
func (r *reader) check(line, out string) error {
	text := strings.Join(strings.Fields(out), " ")
	for _, pair := range printedBy {
		want := regexp.MustCompile(pair[1])
		if regexp.MustCompile(pair[0]).MatchString(line) && !want.MatchString(out) && !want.MatchString(text) {
			return fmt.Errorf("the output has no %s", want)
		}
	}
	// An experiment goes on after a failed run, and exits with 0. A search may try a setting that does not work.
	bySearch := strings.Contains(line, "leadfoot tune ") && !lostBaseline.MatchString(text)
	if strings.Contains(text, "A run failed") && !bySearch {
		return errors.New("a run failed")
	}
	hasMeter := (r.measures || strings.Contains(line, "--root")) && !strings.Contains(line, "--meter none")
	if hasMeter && measuresPower.MatchString(line) && !strings.Contains(text, "Measured") {
		return errors.New("nothing was measured")
	}
	if strings.Contains(text, "I2C clock follows") && r.board != "" {
		return errors.New("doctor finds fault with the page's config.txt")
	}
	own, _, _ := strings.Cut(line, " -- ")
	for _, name := range namesOutput.FindAllStringSubmatch(own, -1) {
		if err := checkKind(r.path(name[1])); err != nil {
			return fmt.Errorf("%s: %w", name[1], err)
		}
	}
	return nil
}

// textKinds has a pattern for the content of each kind of file that is not parsed.
var textKinds = map[string]string{
	"":      `\A\x7fELF`,
	".html": `(?is)\A<!doctype html>.*</html>\s*\z`,
	".svg":  `(?s)<svg.*</svg>\s*\z`,
	".pdf":  `(?s)\A%PDF-.*%%EOF\s*\z`,
	".md":   `(?m)^\|[-:| ]+\|$`,
	".toml": `(?m)^\w+ = `,
	".txt":  `\w`,
}

// checkKind returns an error unless a file is what its extension says. A folder must hold recordings.
func checkKind(path string) error {
	if recordings, _ := filepath.Glob(path + "/*.lfr"); len(recordings) > 0 {
		return nil
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	switch kind := filepath.Ext(path); kind {
	case ".lfr":
		var report *analysis.Report
		if report, err = analyzeRecording(path); err == nil && len(report.Cycles) == 0 {
			err = errors.New("it has no cycles")
		}
	case ".pprof":
		_, err = profile.ParseData(content)
	case ".png":
		_, err = png.Decode(bytes.NewReader(content))
	case ".json":
		err = json.Unmarshal(content, new(json.RawMessage))
	case ".csv":
		var rows [][]string
		if rows, err = csv.NewReader(bytes.NewReader(content)).ReadAll(); err == nil && len(rows) < 2 {
			err = errors.New("it has no rows")
		}
	default:
		if want, known := textKinds[kind]; !known || !regexp.MustCompile(want).Match(content) {
			err = fmt.Errorf("textKinds has no pattern that it matches: %.80q", content)
		}
	}
	return err
}
