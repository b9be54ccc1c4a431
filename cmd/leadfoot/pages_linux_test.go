package main

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"leadfoot/boards"
	"leadfoot/governor"
	"leadfoot/internal/test/testboard"
)

// briefDemo in the environment makes the demo take all its steps, in less time. Other tests run it in full.
const briefDemo = "LEADFOOT_TEST_BRIEF_DEMO"

func init() {
	if os.Getenv(briefDemo) != "" {
		demoTime, demoRounds, demoTrialTime = 100*time.Millisecond, 3, 20*time.Millisecond
	}
}

func readPage(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// A command or a help text that names no simulated board is given for every real one.
func TestExamplePoliciesFitEveryBoard(t *testing.T) {
	var help strings.Builder
	if status := execute([]string{"manual"}, nil, &help, &help); status != 0 {
		t.Fatal(&help)
	}
	lines := strings.Split(help.String(), "\n")
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		lines = append(lines, regexp.MustCompile(`leadfoot [a-z]+ .*`).FindAllString(readPage(t, page), -1)...)
	}
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, "sim:") })
	policy, checked := regexp.MustCompile(`\b(cap|midpoint|boost|always|random):[\d.]+(%|[MG]Hz)`), 0
	for _, name := range slices.Concat(testboard.Pis, testboard.DragonBoards) {
		board, err := boards.Detect(testboard.Fixture(t, name))
		if err != nil || board.Describe().Name != name {
			t.Fatalf("the fixture of %s gives %+v, %v", name, board, err)
		}
		for _, line := range lines {
			for _, text := range policy.FindAllString(line, -1) {
				spec, err := governor.Parse(text)
				if checked++; err == nil {
					err = spec.Check(board.Describe(), "")
				}
				if err != nil {
					t.Errorf("on %s, %q: %v", name, line, err)
				}
			}
		}
	}
	if checked == 0 {
		t.Error("no example was found")
	}
}
