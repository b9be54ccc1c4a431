package sysfs

import (
	"errors"
	"os"
	"slices"
	"testing"
)

func TestNumbers(t *testing.T) {
	root := Root(t.TempDir())
	for text, want := range map[string][]int{
		"0-2,5\n": {0, 1, 2, 5}, "5 1 1 0 \n": {0, 1, 5}, "2-1": nil, "0-99999": nil, "<unknown>": nil,
	} {
		if err := os.WriteFile(root.Path("list"), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		if got, err := root.Numbers("list"); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("%q gives %v (%v), want %v", text, got, err, want)
		}
	}
}

func TestWriteReplacesAValueAndRefusesALink(t *testing.T) {
	root := Root(t.TempDir())
	err := errors.Join(os.WriteFile(root.Path("limit"), []byte("1500000\n"), 0o644),
		os.Symlink("limit", root.Path("link")), root.Write("limit", "600"))
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"link", "missing"} {
		if root.Write(name, "1") == nil {
			t.Errorf("%s was written", name)
		}
	}
	if got := root.Text("limit"); got != "600" {
		t.Errorf("the file holds %q, want 600", got)
	}
}
