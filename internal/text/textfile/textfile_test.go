package textfile

import (
	"bytes"
	"compress/gzip"
	"slices"
	"strings"
	"testing"
)

func readLines(t *testing.T, file string) (*Lines, []string) {
	t.Helper()
	lines, err := Open(strings.NewReader(file), 8)
	if err != nil {
		t.Fatal(err)
	}
	var all []string
	for line, ok := lines.Next(); ok; line, ok = lines.Next() {
		all = append(all, string(line))
	}
	if _, more := lines.Next(); more {
		t.Errorf("%q has a line after the end of %q", file, all)
	}
	return lines, all
}

func TestEncodingsAndLineEndings(t *testing.T) {
	for _, file := range []string{
		"a\n\nµ", "a\r\n\r\nµ\r\n", "a\r\rµ\r", "\ufeffa\n\nµ\n", "\xff\xfea\x00\n\x00\n\x00\xb5\x00",
	} {
		if lines, got := readLines(t, file); !slices.Equal(got, []string{"a", "", "µ"}) || lines.Err() != nil {
			t.Errorf("%q gives %q and %v", file, got, lines.Err())
		}
	}
}

func TestPastedSettings(t *testing.T) {
	got, err := ReadAll(strings.NewReader("\ufeffa\u00a0= 1\rb\u00a0= 'x\u00a0y'\r"))
	if string(got) != "a = 1\nb = 'x\u00a0y'\n" || err != nil {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestALongLineEndsTheReading(t *testing.T) {
	lines, got := readLines(t, "12345678\n123456789\nmore\n")
	if err := lines.Err(); len(got) != 1 || err == nil || !strings.Contains(err.Error(), "line 2 is longer") {
		t.Errorf("got %q and %v", got, err)
	}
}

func TestACutFileGivesOnlyWholeLines(t *testing.T) {
	var file bytes.Buffer
	zip := gzip.NewWriter(&file)
	if _, err := zip.Write([]byte("one\ntwo\nthr")); err != nil || zip.Flush() != nil {
		t.Fatal("cannot compress")
	}
	lines, got := readLines(t, file.String())
	if !slices.Equal(got, []string{"one", "two"}) || !lines.Cut || lines.Err() != nil {
		t.Errorf("got %q, cut %v and %v", got, lines.Cut, lines.Err())
	}
}
