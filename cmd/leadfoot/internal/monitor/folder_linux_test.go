package monitor

import (
	"bytes"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"leadfoot/recording"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func startOfRecording(t *testing.T, piece bool) []byte {
	t.Helper()
	var b bytes.Buffer
	_, err := recording.NewManualWriter(&b, recording.Header{Source: recording.NoSource, Piece: piece})
	check(t, err)
	return b.Bytes()
}

func TestAFolderStaysUnderItsLimitAndLosesOnlyPieces(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
	others := map[string][]byte{
		"notes.txt":                         []byte("mine"),
		"run.lfr":                           startOfRecording(t, true),
		recording.PieceName(1, time.Time{}): []byte("not a recording"),
		recording.PieceName(2, time.Time{}): startOfRecording(t, false),
	}
	for name, content := range others {
		check(t, os.WriteFile(filepath.Join(dir, name), content, 0o600))
	}
	link := recording.PieceName(3, time.Time{})
	check(t, os.Symlink("run.lfr", filepath.Join(dir, link)))
	others[link] = others["run.lfr"]

	var pieces []recording.Piece
	for range 3 { // A later monitor takes over the pieces of an earlier one.
		d, err := openFolder(dir, LeastKeepBytes, func(message string) { t.Error(message) }, func(bool) {})
		check(t, err)
		for range 10 {
			file, data := d.create(time.Now()), startOfRecording(t, true)
			for range 4 {
				_, err := file.Write(data)
				entries, listErr := os.ReadDir(dir)
				check(t, err, listErr)
				var size int64
				for _, e := range entries {
					if info, err := e.Info(); err == nil && others[e.Name()] == nil {
						size += roomFor(info.Size())
					}
				}
				if size > LeastKeepBytes {
					t.Fatalf("the pieces take %d bytes", size)
				}
				pieces, data = recording.Pieces(entries)[3:], make([]byte, random.IntN(8000))
			}
			check(t, file.Close())
		}
		d.close()
	}
	if n := len(pieces); n < 4 || pieces[n-1].Number != 33 || pieces[0].Number != int64(34-n) {
		t.Errorf("what is left is not the newest pieces: %v", pieces)
	}
	for name, want := range others {
		if got, err := os.ReadFile(filepath.Join(dir, name)); !bytes.Equal(got, want) {
			t.Errorf("%s was changed: %v", name, err)
		}
	}
}

func TestAFolderHasOneMonitorAndIsMadeAgain(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "kept")
	open := func() (*folder, error) {
		return openFolder(dir, LeastKeepBytes, func(message string) { t.Error(message) }, func(bool) {})
	}
	d, err := open()
	check(t, err, os.Remove(dir))
	defer d.close()
	check(t, d.create(time.Now()).Close())
	if _, err := open(); err == nil || !strings.Contains(err.Error(), "another monitor") {
		t.Errorf("a second monitor got %v", err)
	}
}
