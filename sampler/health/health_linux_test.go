package health

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"leadfoot/internal/linux/mono"
	"leadfoot/internal/test/testboard"
	"leadfoot/recording"
)

func TestRecordsThroughARun(t *testing.T) {
	root := t.TempDir()
	zone := filepath.Join(root, "sys/class/thermal/thermal_zone0")
	if err := os.MkdirAll(zone, 0o777); err != nil {
		t.Fatal(err)
	}
	// Each reading warms the board by a degree, for the next one to find.
	warm := func(text string) {
		if err := os.WriteFile(filepath.Join(zone, "temp"), []byte(text), 0o666); err != nil {
			t.Error(err)
		}
	}
	warm("40000\n")
	var got []recording.Health
	third := make(chan struct{})
	o, err := start(root, recording.SinkFunc(func(e recording.Event) {
		switch got = append(got, e.(recording.Health)); len(got) {
		case 1:
			warm("41000\n")
		case 2:
			warm("42000\n")
		case 3:
			close(third)
		}
	}), time.Millisecond)
	if err != nil {
		t.Fatal(err)
	}
	<-third
	before := mono.Now()
	if err := o.Stop(); err != nil {
		t.Fatal(err)
	}
	for i, h := range got {
		if want := float64(40 + min(i, 2)); *h.TemperatureC != want || i > 0 && h.At < got[i-1].At {
			t.Errorf("reading %d is %v °C at %v, want %v °C and in order", i, *h.TemperatureC, h.At, want)
		}
	}
	if got[len(got)-1].At < before {
		t.Error("Stop took no last reading")
	}
}

func TestRecordsNothingWithoutSensors(t *testing.T) {
	o, err := Start(t.TempDir(), recording.SinkFunc(func(e recording.Event) { t.Errorf("got %+v", e) }))
	if err != nil {
		t.Fatal(err)
	}
	if err := o.Stop(); err != nil {
		t.Fatal(err)
	}
}

// The last reading comes after the program has ended, and is the only one that sees the limiter.
func TestThrottlingInAShortRunIsDatedWithinIt(t *testing.T) {
	root := testboard.Fixture(t, "db845c")
	var got []recording.Health
	o, err := start(root, recording.SinkFunc(func(e recording.Event) { got = append(got, e.(recording.Health)) }),
		time.Hour)
	if err != nil {
		t.Fatal(err)
	}
	testboard.Write(t, root, testboard.LimiterTrips, "0,0,0,0,1,0,0,0")
	ended := mono.Now()
	if err := o.Stop(); err != nil {
		t.Fatal(err)
	}
	if len(got) != 3 || got[0].Throttled || !got[1].Throttled || got[1].At > ended || got[1].At <= got[0].At {
		t.Errorf("the run ended at %v, and its readings are %+v", ended, got)
	}
}
