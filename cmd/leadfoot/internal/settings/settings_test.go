package settings

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func read(t *testing.T, text string) ([]Setting, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("s.toml", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Read("s.toml")
}

func TestSettingsAsPeopleSaveThem(t *testing.T) {
	const text = "meter = 'none' # none yet\nrun.No_GCtrace = true\n\n[ab]\nrounds = 12\narm = [\"GOGC=50\",\n  " +
		"\"GOGC=400\"]\n"
	want := []Setting{
		{"", "meter", []string{"none"}, "s.toml:1", false, ""},
		{"run", "no-gctrace", []string{"true"}, "s.toml:2", false, ""},
		{"ab", "rounds", []string{"12"}, "s.toml:5", false, ""},
		{"ab", "arm", []string{"GOGC=50", "GOGC=400"}, "s.toml:6", false, ""},
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	for _, saved := range []string{text, "\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), utf16} {
		got, err := read(t, saved)
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%q: %v\n%s", saved, err, diff)
		}
	}
}

func TestErrorsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"\nmeter = none\n":         "s.toml:2: ",
		"seed = 1\nseed = 2\n":     "s.toml:2: seed is already set at s.toml:1",
		"[a.b]\nc = 1\n":           "s.toml:2: a.b.c is nested too deep",
		"meter = {kind = 'x'}\n":   "s.toml:1: meter takes its value as on the command line",
		"meter = \u201cnone\u201d": "straight quotes",
		"meter = ":                 "s.toml",
	} {
		if _, err := read(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
