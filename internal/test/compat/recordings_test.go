package compat

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/zstd"

	"leadfoot/recording"
)

// A kind is a type of event, which its number stands for in a file.
type kind struct {
	of   reflect.Type
	each func(*testing.T, *recording.File, func(recording.Event))
}

func kindOf[E recording.Event, P interface {
	*E
	recording.Event
}]() kind {
	return kind{reflect.TypeFor[E](), func(t *testing.T, f *recording.File, visit func(recording.Event)) {
		t.Helper()
		for e, err := range recording.Events[E, P](f) {
			must(t, err)
			visit(e)
		}
	}}
}

var kinds = map[uint16]kind{
	1: kindOf[recording.Header](), 2: kindOf[recording.Program](), 3: kindOf[recording.Exit](),
	4: kindOf[recording.Idle](), 5: kindOf[recording.Warning](),
	16: kindOf[recording.Cycle](), 17: kindOf[recording.Sweep](), 18: kindOf[recording.Missed](),
	19: kindOf[recording.Settings](), 6: kindOf[recording.Process](), 51: kindOf[recording.Thread](),
	24: kindOf[recording.Concurrent](),
	32: kindOf[recording.Samples](), 33: kindOf[recording.Gap](), 34: kindOf[recording.MeterClock](),
	48: kindOf[recording.Slices](), 49: kindOf[recording.Load](), 50: kindOf[recording.Counters](),
	64: kindOf[recording.Frequency](), 65: kindOf[recording.Governed](), 66: kindOf[recording.Limit](),
	80: kindOf[recording.Profiling](), 81: kindOf[recording.Location](), 82: kindOf[recording.StackSamples](),
	88: kindOf[recording.Allocations](),
	96: kindOf[recording.Metric](), 97: kindOf[recording.MetricValue](),
	112: kindOf[recording.Health](),
	128: kindOf[recording.Pulse](), 129: kindOf[recording.Alignment](),
	144: kindOf[recording.Trial](), 145: kindOf[recording.LoadMark](),
}

func TestEveryKindOfEventIsKnownHere(t *testing.T) {
	sources, err := filepath.Glob("../../../recording/*.go")
	must(t, err)
	var declared, known []string
	for _, path := range sources {
		text, err := os.ReadFile(path)
		must(t, err)
		for _, method := range regexp.MustCompile(`(?m)^func \((\w+)\) kind\(\)`).FindAllSubmatch(text, -1) {
			if !strings.HasSuffix(path, "_test.go") {
				declared = append(declared, string(method[1]))
			}
		}
	}
	for _, k := range kinds {
		known = append(known, k.of.Name())
	}
	slices.Sort(declared)
	slices.Sort(known)
	if diff := cmp.Diff(declared, known); diff != "" {
		t.Errorf("add a new event to kinds, and a recording that holds one to testdata (-declared +known):\n%s", diff)
	}
}

func storedRecordings(t *testing.T) (paths []string) {
	t.Helper()
	must(t, fs.WalkDir(os.DirFS("testdata"), ".", func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".lfr") {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func open(t *testing.T, path string) *recording.File {
	t.Helper()
	f, err := recording.Open(filepath.Join("testdata", path))
	must(t, err)
	t.Cleanup(func() { must(t, f.Close()) })
	if len(f.Damage) > 0 {
		t.Fatalf("%s: %v", path, f.Damage)
	}
	return f
}

// payloads returns a file's records of each kind. It follows docs/formats.md,
// and shares nothing with the reader that it checks.
func payloads(t *testing.T, path string) map[uint16][]byte {
	t.Helper()
	rest, err := os.ReadFile(filepath.Join("testdata", path))
	must(t, err)
	all := map[uint16][]byte{}
	for rest = rest[8:]; len(rest) > 0; {
		number, end := binary.LittleEndian.Uint16(rest[4:]), 14+binary.LittleEndian.Uint32(rest[6:])
		all[number], err = zstd.DecodeTo(all[number], rest[14:end])
		must(t, err)
		rest = rest[end:]
	}
	return all
}

// leaves adds each number, string and truth value of a JSON text under its path.
func leaves(to map[string]string, path string, text json.RawMessage) {
	var object map[string]json.RawMessage
	var list []json.RawMessage
	if json.Unmarshal(text, &object) != nil && json.Unmarshal(text, &list) != nil {
		to[path] = string(text)
	}
	for name, value := range object {
		leaves(to, path+"."+name, value)
	}
	for i, value := range list {
		leaves(to, fmt.Sprint(path, ".", i), value)
	}
}

func TestEveryStoredValueIsReadBack(t *testing.T) {
	seen := map[uint16]bool{}
	for _, path := range storedRecordings(t) {
		f := open(t, path)
		for number, records := range payloads(t, path) {
			k := kinds[number]
			if seen[number] = true; k.of.Kind() != reflect.Struct {
				continue // It is a batch.
			}
			var events []recording.Event
			k.each(t, f, func(e recording.Event) { events = append(events, e) })
			again, err := json.Marshal(events)
			must(t, err)
			stored, read := map[string]string{}, map[string]string{}
			leaves(stored, "",
				fmt.Appendf(nil, "[%s]", bytes.ReplaceAll(bytes.TrimSpace(records), []byte("\n"), []byte(","))))
			leaves(read, "", again)
			if diff := cmp.Diff(stored, read); diff != "" {
				t.Errorf("%s, %s; a new field must be left out when it is zero (-stored +read):\n%s", path, k.of, diff)
			}
		}
	}
	for number, k := range kinds {
		if !seen[number] {
			t.Errorf("no recording in testdata holds a %s", k.of)
		}
	}
}

// writeBatch writes a line for each element, of the fields that format 1 has.
func writeBatch(w io.Writer, e recording.Event) {
	switch batch := e.(type) {
	case recording.Samples:
		for _, s := range batch {
			fmt.Fprintln(w, s.End, int64(s.Window), s.Raw, s.Aux, s.Clipped)
		}
	case recording.Slices:
		for _, s := range batch {
			fmt.Fprintln(w, s.Start, s.End, s.CPU, s.Thread)
		}
	case recording.Allocations:
		for _, a := range batch {
			fmt.Fprintln(w, a.Bytes, a.Samples, a.Stack)
		}
	case recording.StackSamples:
		for _, s := range batch {
			fmt.Fprintln(w, s.At, int64(s.Used), s.CPU, s.Thread, s.Stack)
		}
	}
}

func TestPromisedBatches(t *testing.T) {
	var lines []string
	for _, path := range storedRecordings(t) {
		f := open(t, path)
		for _, k := range kinds {
			var text bytes.Buffer
			if k.each(t, f, func(e recording.Event) { writeBatch(&text, e) }); text.Len() > 0 {
				first, _, _ := strings.Cut(text.String(), "\n")
				lines = append(lines, fmt.Sprintf("%s %s: %d from {%s}, digest %.8x",
					path, k.of.Name(), strings.Count(text.String(), "\n"), first, sha256.Sum256(text.Bytes())))
			}
		}
	}
	Check(t, "testdata/batches.txt", lines)
}

func TestRecordingsNameNoPlaceOfTheirMaker(t *testing.T) {
	absolute := regexp.MustCompile(`["= ]/[\w./-]+`)
	for _, path := range storedRecordings(t) {
		for number, records := range payloads(t, path) {
			for _, found := range absolute.FindAll(records, -1) {
				if kinds[number].of.Kind() == reflect.Struct && !bytes.HasPrefix(found[1:], []byte("/srv/demo/")) {
					t.Errorf("%s holds the path %s", path, found[1:])
				}
			}
		}
	}
}
