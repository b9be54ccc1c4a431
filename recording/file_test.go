package recording

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

// A story is a recording of one cycle and one batch of samples for each flush.
type story struct {
	file    []byte
	ends    []int // the file's size after the header and after each flush
	cycles  []Cycle
	samples []Samples
}

func tell(tb testing.TB, r *rand.Rand, flushes int) story {
	tb.Helper()
	var s story
	var out bytes.Buffer
	w, err := NewWriter(&out, Header{Source: Simulated, Command: []string{"./app", "größe"}})
	if err != nil {
		tb.Fatal(err)
	}
	if err := w.Close(); err != nil { // From here on only the test flushes.
		tb.Fatal(err)
	}
	s.ends = append(s.ends, out.Len())
	at := Time(r.Int64N(1 << 50))
	for n := range int64(flushes) {
		batch := make(Samples, 1+r.IntN(50))
		for i := range batch {
			at += Time(1 + r.IntN(2e6))
			batch[i] = Sample{at, time.Duration(r.IntN(2e6)), r.Int64() - r.Int64(), r.Int64N(4096), r.IntN(9) == 0}
		}
		cycle := Cycle{
			Number: n + 1, SweepTermination: at, End: at + 9, Forced: new(n%2 == 0), Heap: &Heap{LiveBytes: 1 << 40},
		}
		w.Write(batch)
		w.Write(cycle)
		if err := w.Flush(); err != nil {
			tb.Fatal(err)
		}
		s.cycles, s.samples, s.ends = append(s.cycles, cycle), append(s.samples, batch), append(s.ends, out.Len())
	}
	s.file = out.Bytes()
	return s
}

func open(b []byte) (*File, error) { return NewFile(bytes.NewReader(b), int64(len(b))) }

func contents(t *testing.T, b []byte) (f *File, cycles []Cycle, samples []Samples) {
	t.Helper()
	f, err := open(b)
	if err != nil {
		t.Fatal(err)
	}
	if cycles, err = All[Cycle](f); err != nil {
		t.Fatal(err)
	}
	for batch, err := range Events[Samples](f) {
		if err != nil {
			t.Fatal(err)
		}
		samples = append(samples, slices.Clone(batch))
	}
	return f, cycles, samples
}

func TestEventsComeBackAsWritten(t *testing.T) {
	s := tell(t, rand.New(rand.NewPCG(1, 1)), 20)
	f, cycles, samples := contents(t, s.file)
	if diff := cmp.Diff(s.cycles, cycles) + cmp.Diff(s.samples, samples); diff != "" || f.Damage != nil ||
		f.Header.Command[1] != "größe" {
		t.Errorf("header %+v, damage %v\n%s", f.Header, f.Damage, diff)
	}
}

func TestARecordingCutAtAnyByteKeepsItsWholeBlocks(t *testing.T) {
	s := tell(t, rand.New(rand.NewPCG(2, 2)), 4)
	for cut := range len(s.file) {
		if cut < s.ends[0] {
			if _, err := open(s.file[:cut]); err == nil {
				t.Fatalf("cut at %d, within the header: no error", cut)
			}
			continue
		}
		next, atFlush := slices.BinarySearch(s.ends, cut)
		whole := next - 1
		if atFlush {
			whole = next
		}
		f, cycles, samples := contents(t, s.file[:cut])
		if len(cycles) < whole || !slices.EqualFunc(samples, s.samples[:whole], slices.Equal) {
			t.Fatalf("cut at %d: %d cycles and %d batches after %d whole flushes",
				cut, len(cycles), len(samples), whole)
		}
		atBlock := bytes.HasPrefix(s.file[cut:], []byte(blockMagic))
		if warned := len(f.Damage) == 1 && f.Damage[0].Code == "recording_cut"; warned == atBlock {
			t.Fatalf("cut at %d: damage is %v", cut, f.Damage)
		}
	}
}

func TestADamagedByteCostsOneBlockAndIsReported(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	s := tell(t, r, 6)
	for range 300 {
		damaged := slices.Clone(s.file)
		at := s.ends[0] + r.IntN(len(damaged)-s.ends[0])
		damaged[at] ^= 1 << r.IntN(8)
		f, cycles, samples := contents(t, damaged)
		if len(cycles)+len(samples) != 11 || len(f.Damage) != 1 {
			t.Fatalf("byte %d: %d cycles, %d batches, damage %v", at, len(cycles), len(samples), f.Damage)
		}
	}
}

func TestUnknownKindsAreSkippedAndSurviveAppend(t *testing.T) {
	const future kind = 9999
	s := tell(t, rand.New(rand.NewPCG(4, 4)), 2)
	f, _, _ := contents(t, appendBlock(s.file, future, []byte("not yet invented")))
	var out bytes.Buffer
	w, err := NewWriter(&out, Header{Source: Measured})
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(w.Append(f), w.Close()); err != nil {
		t.Fatal(err)
	}
	g, cycles, _ := contents(t, out.Bytes())
	if g.Header.Source != Measured || g.Damage != nil || len(cycles) != 2 || len(g.blocks[future]) != 1 {
		t.Errorf("source %s, damage %v, %d cycles, blocks %v", g.Header.Source, g.Damage, len(cycles), g.blocks)
	}
}

func TestOtherFilesAreRefusedByName(t *testing.T) {
	for text, want := range map[string]error{
		"": ErrNotRecording, "gc 1 @0.1s": ErrNotRecording, fileMagic + "\x02\x00": ErrNewerFormat,
	} {
		if _, err := open([]byte(text)); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", text, err, want)
		}
	}
	if _, err := Open(t.TempDir()); err == nil || !strings.Contains(err.Error(), "folder") {
		t.Errorf("a folder: got %v", err)
	}
}

var errFull = errors.New("no space left on device")

type smallDisk struct {
	data []byte
	size int
}

func (d *smallDisk) Write(b []byte) (int, error) {
	n := min(len(b), d.size-len(d.data))
	if d.data = append(d.data, b[:n]...); n < len(b) {
		return n, errFull
	}
	return n, nil
}

func TestAFullDiskKeepsWhatWasStored(t *testing.T) {
	disk := &smallDisk{size: 1000}
	w, err := NewWriter(disk, Header{})
	if err != nil {
		t.Fatal(err)
	}
	stored := 0
	for w.Write(Cycle{Number: 1}); w.Flush() == nil; w.Write(Cycle{Number: 1}) {
		stored++
	}
	if w.Write(Cycle{}); w.Buffered() != 0 || !errors.Is(w.Close(), errFull) {
		t.Errorf("after the failure: %d bytes buffered, Close gives %v", w.Buffered(), w.Close())
	}
	if _, cycles, _ := contents(t, disk.data); stored == 0 || len(cycles) != stored {
		t.Errorf("read %d cycles of %d stored", len(cycles), stored)
	}
}

func FuzzPackedRecords(f *testing.F) {
	f.Add(Samples{{End: 5, Window: 5, Raw: -3, Clipped: true}}.appendRecord(nil))
	f.Add([]byte{0xff, 0xff, 0xff, 0xff, 0x0f})
	f.Fuzz(func(t *testing.T, b []byte) {
		var s Samples
		if s.readRecord(&decoder{rest: b}); len(s) > len(b) {
			t.Errorf("%d samples from %d bytes", len(s), len(b))
		}
	})
}
