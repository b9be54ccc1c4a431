package parser

import (
	"strings"
	"testing"
)

// words is lower in the working tree than in the commits, so that a verdict takes few rounds.
const words = 10000

var fields []string

func BenchmarkParse(b *testing.B) {
	text := strings.Repeat("word ", words)
	for b.Loop() {
		fields = strings.Fields(text)
	}
}
