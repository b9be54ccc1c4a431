//go:build linux

package gobin

import (
	"bytes"
	"debug/elf"
	"errors"
	"os"
	"testing"

	"leadfoot/internal/test/testtarget"
)

// The tool with which conda-forge edits its programs moves the header of thread-local storage,
// which is empty and at address zero, in front of those of the code and the data.
func TestAnEmptySegmentInFrontHidesNothing(t *testing.T) {
	path := testtarget.Churn(t, testtarget.Options{GOARCH: "amd64"})
	f := mustOpen(t, path)
	image := bytes.Clone(f.image)
	first := image[le.Uint64(image[32:]):][:56]
	clear(first)
	le.PutUint32(first, uint32(elf.PT_TLS))
	must(t, os.WriteFile(path+".edited", image, 0o600))
	if edited := mustOpen(t, path+".edited"); edited.GoVersion != f.GoVersion || !IsGo(path+".edited") {
		t.Errorf("read as %q, want %q", edited.GoVersion, f.GoVersion)
	}
	if IsGo("/bin/sh") {
		t.Error("the shell was taken for a Go program")
	}
}

func TestInlineTreesThatCannotBeFoundAreNotGuessed(t *testing.T) {
	path := testtarget.Churn(t, testtarget.Options{GOARCH: "amd64"})
	f := mustOpen(t, path)
	must(t, f.CheckInlining())
	gofunc, _ := f.gofunc()
	image := bytes.ReplaceAll(f.image, le.AppendUint64(nil, gofunc), le.AppendUint64(nil, gofunc+4))
	must(t, os.WriteFile(path+".moved", image, 0o600))
	if _, ok := errors.AsType[*LayoutError](mustOpen(t, path+".moved").CheckInlining()); !ok {
		t.Error("trees were found in the wrong place")
	}
}
