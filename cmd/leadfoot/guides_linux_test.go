package main

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// guides returns the README and the pages that it links to under "Guides", as paths from the top of the checkout.
func guides(t *testing.T) []string {
	t.Helper()
	_, list, _ := strings.Cut(readPage(t, "../../README.md"), "\n### Guides\n")
	list, _, _ = strings.Cut(list, "\n#")
	pages := []string{"README.md"}
	for _, link := range regexp.MustCompile(`\]\(([^):#]+\.md)`).FindAllStringSubmatch(list, -1) {
		if !slices.Contains(pages, link[1]) {
			pages = append(pages, link[1])
		}
	}
	if len(pages) == 1 {
		t.Fatal(`the README has no links under "### Guides"`)
	}
	return pages
}

// A step is what a page has its reader do: type a command, or save a file.
type step struct {
	Heading string
	// File is empty for a command.
	File string
	Text string
}

var (
	// A piece of a page is a fenced block with its language, or else a line.
	pagePiece = regexp.MustCompile("(?m)^ *```(\\w*)\n((?s:.*?))^ *```|^.+")
	// A command is a line, with the lines that it continues into.
	commandLine = regexp.MustCompile(`(?m)^ *([^#\s](?:.*\\\n)*.*)`)
	// The commands of a workflow for CI are run too.
	workflowLine = regexp.MustCompile(`(?m)^[ -]*run: (.*)`)
	// Code that is indented, or has a fence that pagePiece does not know.
	otherCode = regexp.MustCompile("^(    |\t| *```| *~~~)")
	fileName  = regexp.MustCompile("(?:`|^# )([\\w~/.-]+\\.(?:toml|txt|sh))\\b")
)

// stepsOf returns a page's steps in order. A block of TOML or INI, or a script, is saved as the file that its first
// line names, or else as the first that the nearest paragraph above it names. Code of an unknown kind is an error,
// so that no command is passed over.
func stepsOf(page string) (steps []step, err error) {
	var heading, file string
	for _, piece := range pagePiece.FindAllStringSubmatch(page, -1) {
		line, language, block := piece[0], piece[1], piece[2]
		if name := fileName.FindStringSubmatch(block + line); name != nil && (block == "" || block[0] == '#') {
			file = name[1]
		}
		var commands [][]string
		switch {
		case language == "toml" || language == "ini" || strings.HasPrefix(block, "#!"):
			if file == "" {
				return nil, fmt.Errorf("under %q, no file is named for this block:\n%s", heading, block)
			}
			steps = append(steps, step{heading, file, block})
		case language == "sh":
			commands = commandLine.FindAllStringSubmatch(block, -1)
		case language == "yaml":
			commands = workflowLine.FindAllStringSubmatch(block, -1)
		case line[0] == '#':
			heading, file = strings.TrimLeft(line, "# "), ""
		case language != "text" && language != "promql" && otherCode.MatchString(line):
			return nil, fmt.Errorf("this is not run; put it in a block of sh, or of text if it is output:\n%s", line)
		}
		for _, command := range commands {
			steps = append(steps, step{Heading: heading, Text: command[1]})
		}
	}
	return steps, nil
}

func TestStepsOfAPage(t *testing.T) {
	fenced := strings.NewReplacer("'", "`").Replace
	got, err := stepsOf(fenced("# A\nSave 'a.toml':\n'''toml\nx = 1\n'''\n'''sh\n# Why\none \\\n  two\n\nthree\n'''\n" +
		"## B\n'''toml\n# b.toml\n'''\n'''yaml\n  - run: four\n'''\n'''text\nWhole run\n'''\n"))
	want := []step{
		{"A", "a.toml", "x = 1\n"}, {"A", "", "one \\\n  two"}, {"A", "", "three"},
		{"B", "b.toml", "# b.toml\n"}, {"B", "", "four"},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
	for _, page := range []string{
		"    leadfoot demo", "'''\nsudo reboot\n'''", "'''bash\n./app\n'''", "'''sh\nnot closed", "~~~sh\nls\n~~~",
		"'a.toml'\n# Other\n'''toml\nx = 1\n'''",
	} {
		if _, err := stepsOf(fenced(page)); err == nil {
			t.Errorf("this was passed over:\n%s", page)
		}
	}
}

// TestSlowGuides runs the steps. A command inside a sentence is only a mention, often with words such as DIR in it.
func TestGuidesHaveStepsAndMentionOnlyRealFlags(t *testing.T) {
	mention := regexp.MustCompile("`(?:sudo )?leadfoot ([a-z]+)([^`]*)`")
	flag := regexp.MustCompile(` (--?[a-z][a-z-]*)`)
	for _, guide := range guides(t) {
		page := readPage(t, filepath.Join("../..", guide))
		if steps, err := stepsOf(page); len(steps) == 0 {
			t.Errorf("%s has no steps: %v", guide, err)
		}
		for _, m := range mention.FindAllStringSubmatch(page, -1) {
			var help strings.Builder
			if execute([]string{m[1], "--help"}, nil, &help, &help) != 0 {
				t.Errorf("%s: %s is no command", guide, m[0])
			}
			flags, _, _ := strings.Cut(m[2], " -- ")
			for _, name := range flag.FindAllStringSubmatch(flags, -1) {
				if !regexp.MustCompile(`(?m)^ +(-\w, )?` + name[1] + `[ ,]`).MatchString(help.String()) {
					t.Errorf("%s: in %s, there is no flag %s", guide, m[0], name[1])
				}
			}
		}
	}
}
