package recording

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
)

var withSecrets = []Event{
	Header{Command: []string{"./app", "--password=hunter2", "postgres://me:hunter2@db/shop"}},
	Warning{"program_failed", "sh -c 'PGPASSWORD=hunter2 psql' failed"},
	Warning{"gctrace_unreadable", `2 (line 2: "gc 2 @0.1s \"hunter2\" logs in"; line 9: "hunter2 ms cpu, ")`},
}

// storedText returns the records of every block as they are in the file.
func storedText(t *testing.T, file []byte) (text string) {
	t.Helper()
	f, _, _ := contents(t, file)
	for k, extents := range f.blocks {
		in := extentReader{src: f.src, kind: k}
		for i := range extents {
			for records, err := range in.blocks(&extents[i]) {
				if err != nil {
					t.Fatal(err)
				}
				text += string(records)
			}
		}
	}
	return text
}

func wantMasked(t *testing.T, text string) {
	t.Helper()
	for _, kept := range []string{"--password=***", "me:***@db/shop", "PGPASSWORD=*** psql", "(line 2; line 9)"} {
		if !strings.Contains(text, kept) || strings.Contains(text, "hunter2") {
			t.Fatalf("want %q and no secret in %s", kept, text)
		}
	}
}

func TestCredentialsAreNotStored(t *testing.T) {
	var out bytes.Buffer
	header := withSecrets[0].(Header)
	w, err := NewWriter(&out, header)
	if err != nil {
		t.Fatal(err)
	}
	for _, e := range withSecrets[1:] {
		w.Write(e)
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	wantMasked(t, storedText(t, out.Bytes()))
	if header.Command[1] != "--password=hunter2" {
		t.Errorf("the caller's command became %q", header.Command)
	}
}

func TestStoredCredentialsAreNeitherReadNorCopied(t *testing.T) {
	old := []byte(fileMagic + "\x01\x00")
	for _, e := range withSecrets {
		record, err := appendRecord(nil, e)
		if err != nil {
			t.Fatal(err)
		}
		old = appendBlock(old, e.kind(), record)
	}
	f, _, _ := contents(t, old)
	warnings, err := All[Warning](f)
	wantMasked(t, fmt.Sprint(f.Header.Command, warnings, err))

	var out bytes.Buffer
	w, err := NewWriter(&out, f.Header)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(w.Append(f), w.Close()); err != nil {
		t.Fatal(err)
	}
	wantMasked(t, storedText(t, out.Bytes()))
}
