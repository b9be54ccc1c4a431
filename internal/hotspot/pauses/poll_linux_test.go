package pauses

import (
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"leadfoot/recording"
)

// A made-up JVM writes its counters one at a time, and the feed looks at random moments between them.
func TestPollingCountsEveryPauseHoweverSeldomItLooks(t *testing.T) {
	const zero, pauses = recording.Time(1e6), 300
	for seed := range uint64(50) {
		random, often := rand.New(rand.NewPCG(seed, 1)), 1/float64(1+seed)
		var cycles []recording.Cycle
		var missed int64
		s := &Source{jvm: &jvm{counters: &counters{}}, sink: recording.SinkFunc(func(e recording.Event) {
			switch e := e.(type) {
			case recording.Cycle:
				cycles = append(cycles, e)
			case recording.Missed:
				missed += e.Count
			}
		})}
		f := &pollFeed{lookedAt: zero, origin: origin{latest: math.MaxInt64}}
		var now int64
		var counters snapshot
		wait := func(chance float64) {
			if now += 1 + random.Int64N(1000); random.Float64() < chance {
				at := zero + recording.Time(now)
				s.write(f.see(counters, at, at), false)
			}
		}
		var lengths []time.Duration
		for range pauses {
			k := &counters[random.IntN(mostKinds)]
			k.count++
			k.entry = now + 1
			wait(often)
			now++
			k.exit, lengths = now, append(lengths, time.Duration(now-k.entry))
			wait(often)
		}
		wait(1)
		if int64(len(cycles))+missed != pauses || cycles[len(cycles)-1].Number != pauses || seed == 0 && missed > 0 {
			t.Fatalf("seed %d: %d pauses were seen and %d missed", seed, len(cycles), missed)
		}
		for _, c := range cycles {
			if missed == 0 && c.End.Sub(c.Start()) != lengths[c.Number-1] {
				t.Fatalf("seed %d: pause %d is %+v, and took %v", seed, c.Number, c, lengths[c.Number-1])
			}
		}
		if f.origin.earliest > zero || f.origin.latest < zero {
			t.Errorf("seed %d: the JVM started at %d, not within %+v", seed, zero, f.origin)
		}
	}
}

func TestCountersThatWereCutShortAreAnError(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "counters"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close() //nolint:errcheck // It holds nothing.
	if _, err := newCounters(layout{Bytes: 4096}, int(file.Fd())).read(); err == nil {
		t.Error("an empty file was read")
	}
}

func TestAnotherFileInTheCountersPlaceIsNotOpened(t *testing.T) {
	for _, path := range []string{os.DevNull, "poll_linux_test.go"} {
		if _, err := (mapping{inode: math.MaxUint64}).openFile(path); err == nil {
			t.Errorf("%s was opened", path)
		}
	}
}
