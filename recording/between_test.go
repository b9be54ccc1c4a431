package recording

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"testing"
)

func TestAViewReadsOnlyWhatIsNear(t *testing.T) {
	const batches, each = 400, 250
	var file bytes.Buffer
	w, err := NewManualWriter(&file, Header{})
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 1))
	for b := range batches {
		batch := make(Samples, each)
		for i := range batch {
			batch[i] = Sample{End: Time(10 * (b*each + i + 1)), Raw: random.Int64N(1 << 40)}
		}
		w.Write(batch)
		w.Write(Health{At: batch[0].End})
		if err := w.Flush(); err != nil {
			t.Fatal(err)
		}
	}
	f, err := NewFile(bytes.NewReader(file.Bytes()), int64(file.Len()))
	if err != nil {
		t.Fatal(err)
	}
	read := func(f *File) (r reach, n int) {
		r = noTime
		for batch, err := range Events[Samples](f) {
			if err != nil {
				t.Fatal(err)
			}
			r, n = r.with(batch.reach()), n+len(batch)
		}
		return r, n
	}
	if _, n := read(f); n != batches*each {
		t.Fatalf("the file has %d samples", n)
	}
	for at := Time(15); at < 10*batches*each; at += 10 * each * 7 {
		if r, n := read(f.Between(at-10, at-10)); r.first > max(10, at-10) || r.last < at-10 || n > batches*each/3 {
			t.Fatalf("the view at %d has %d samples, in %+v", at-10, n, r)
		}
	}
}

func TestNoisyReadingsAreCompressed(t *testing.T) {
	random, batch := rand.New(rand.NewPCG(1, 1)), make(Samples, 400)
	for i := range batch {
		batch[i] = Sample{End: Time(1e6*i + random.IntN(1e4)), Window: 1e6, Raw: random.Int64N(16)}
	}
	records := batch.appendRecord(nil)
	if stored := len(appendBlock(nil, kindSamples, records)); 10*stored > 8*len(records) {
		t.Errorf("%d bytes are stored in %d", len(records), stored)
	}
}

func FuzzTheQuickWayAgreesWithJSON(f *testing.F) {
	for _, c := range []Cycle{
		{PID: 7, Number: 1, SweepTermination: 2, Mark: 3, MarkTermination: 4, End: 1 << 59, StartError: 6,
			DurationError: 7, Forced: new(true), Procs: 8, Work: &MarkWork{9, 10, 11}, Heap: &Heap{12, 13, 14, 15}},
		{Number: -1}, {End: 1 << 62}, {Late: true},
	} {
		line, _ := json.Marshal(c)
		f.Add(line)
	}
	f.Add([]byte(`{"number":01}`))
	f.Add([]byte(`{"number":1}x`))
	f.Add([]byte(`{"work":{"idle_ns":1},"work":{"assist_ns":2},"number":1e3}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		line, _, _ = bytes.Cut(line, []byte{'\n'})
		var got, want Cycle
		gotErr, wantErr := readRecord(&decoder{rest: line}, &got), json.Unmarshal(line, &want)
		if (gotErr == nil) != (wantErr == nil) || !reflect.DeepEqual(got, want) {
			t.Errorf("%s gives %+v (%v), want %+v (%v)", line, got, gotErr, want, wantErr)
		}
	})
}
