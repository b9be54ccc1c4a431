//go:build linux

package gobin

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"testing"

	"github.com/google/go-cmp/cmp"

	"leadfoot/internal/test/testtarget"
	"leadfoot/recording"
)

func TestFramesAgreeWithTheRuntime(t *testing.T) {
	for _, o := range []testtarget.Options{{}, {Stripped: true, PIE: true}} {
		t.Run(fmt.Sprintf("pie=%v", o.PIE), func(t *testing.T) { checkFrames(t, o) })
	}
}

func checkFrames(t *testing.T, o testtarget.Options) {
	t.Helper()
	path := testtarget.Build(t, "testdata/inlined", o)
	text, err := exec.CommandContext(t.Context(), path).Output()
	if err != nil {
		t.Fatal(err)
	}
	var want struct {
		Offset uint64
		Frames []recording.Frame
	}
	if err := json.Unmarshal(text, &want); err != nil || len(want.Frames) != 3 {
		t.Fatalf("the program printed %s: %v", text, err)
	}
	f, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = f.Close() }()
	s := f.Symbolizer()
	main, _ := f.Func("main.main")
	if diff := cmp.Diff(want.Frames, s.Frames(main.Entry+want.Offset)); diff != "" {
		t.Errorf("-runtime +ours:\n%s", diff)
	}
	if entry, call := s.StackUsed(main.Entry), s.StackUsed(main.Entry+want.Offset); entry != 0 || call <= 0 {
		t.Errorf("the frame has %d bytes on entry and %d at a call", entry, call)
	}
	if s.Frames(1) != nil || s.StackUsed(1) != -1 {
		t.Error("address 1 was taken for Go code")
	}
}
