package gclog

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// folded cuts a line as a terminal does. An editor may then trim the pieces.
func folded(line string, width int, trim bool) (pieces []string) {
	for piece := range slices.Chunk([]byte(line), width) {
		if pieces = append(pieces, string(piece)); trim {
			pieces[len(pieces)-1] = strings.TrimRight(string(piece), " ")
		}
	}
	return pieces
}

func TestHardWrappedLines(t *testing.T) {
	for _, name := range []string{"plain", "journal @", "docker @", "CloudWatch @"} {
		for width := 60; width <= 140; width++ {
			want := program(rand.New(rand.NewPCG(uint64(width), 7)), 6, 1+width%2)
			lines := []string{"200 OK"}
			for _, p := range want {
				lines = append(append(lines, folded(wrappers[name](p.text, p.at), width, width%3 == 0)...), "listening")
			}
			log := mustRead(t, strings.Join(lines, "\r\n"))
			p := log.Processes[0]
			if !slices.Equal(p.Lines, linesOf(want)) || len(log.Warnings) > 0 ||
				name != "plain" && p.Stamps != len(want) {
				t.Errorf("%s at %d columns: %d lines, %d stamps, %v", name, width, len(p.Lines), p.Stamps, log.Warnings)
			}
		}
	}
}

func TestBareNumberIsNoPartOfAWrappedLine(t *testing.T) {
	p := program(rand.New(rand.NewPCG(1, 8)), 2, 4)
	log := mustRead(t, "7\n"+p[0].text+"\n"+strings.Replace(p[1].text, " MB goal", "7\n MB goal", 1))
	if len(log.Processes[0].Lines) != 1 || log.Unreadable.Count != 1 {
		t.Errorf("%+v", log)
	}
}

func TestNewestFirst(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 9))
	a, b := program(r, 100, 4), program(r, 7, 2)
	for name, wrap := range wrappers {
		var lines []string
		for _, p := range slices.Backward(a) {
			lines = append(lines, wrap(p.text, p.at))
		}
		log := mustRead(t, strings.Join(lines, "\n"))
		if len(log.Processes) != 1 || !slices.Equal(log.Processes[0].Lines, linesOf(a)) || len(log.Warnings) != 1 ||
			log.Warnings[0].Code != "log_reversed" {
			t.Errorf("%s: %d processes, %v", name, len(log.Processes), log.Warnings)
		}
	}
	var restarted, pieces []string
	for _, p := range slices.Concat(a, b) {
		restarted, pieces = append(restarted, p.text), append(pieces, folded(p.text, 80, false)...)
	}
	slices.Reverse(restarted)
	if p := mustRead(t, strings.Join(restarted, "\n")).Processes; len(p) != 2 ||
		!slices.Equal(p[0].Lines, linesOf(a)) || !slices.Equal(p[1].Lines, linesOf(b)) {
		t.Errorf("with a restart: %d processes", len(p))
	}
	slices.Reverse(pieces)
	if _, err := Read(strings.NewReader(strings.Join(pieces, "\n"))); err == nil {
		t.Error("the halves of different lines were joined")
	}
	if log := mustRead(t, a[50].text+"\n"+a[0].text); len(log.Processes) != 2 {
		t.Errorf("a restart was taken for a reversal: %v", log.Warnings)
	}
}
