package remote

import (
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"leadfoot/harness/internal/run"
	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testssh"
	"leadfoot/recording"
)

var runLength = flag.Duration("run-length", 2*time.Second, "how long the clocks are compared over a real link")

// jittery delays each write by a floor and an exponential jitter, and one in a hundred by up to 100 ms more.
func jittery(seed uint64, floorMS, jitterMS float64) func() time.Duration {
	r, mu := rand.New(rand.NewPCG(seed, 0)), new(sync.Mutex)
	return func() time.Duration {
		mu.Lock()
		defer mu.Unlock()
		ms := floorMS + jitterMS*r.ExpFloat64()
		if r.IntN(100) == 0 {
			ms += 100 * r.Float64()
		}
		return time.Duration(ms * float64(time.Millisecond))
	}
}

// A time namespace gives the board a known offset. It cannot give drift, so that is added to the board's stamps.
func TestTheClockBoundHoldsOverARealLink(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	testenv.NeedRoot(t, "a time namespace")
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	for name, o := range map[string]testssh.Options{
		"loopback":        {},
		"a radio":         {DelayOut: jittery(1, 1.5, 4), DelayBack: jittery(2, 1.5, 4)},
		"a queue one way": {DelayOut: jittery(3, 1.5, 1), DelayBack: jittery(4, 1.5, 15)},
		"unequal floors":  {DelayOut: jittery(5, 3, 1), DelayBack: jittery(6, 1, 1)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o.Leadfoot, o.Under = self, []string{"unshare", "--time", "--monotonic", "12345"}
			l, err := Connect(t.Context(), Options{Destination: testssh.Host, SSH: testssh.Start(t, o).SSH})
			if err != nil {
				t.Fatal(err)
			}
			err = l.beforeRun()
			time.Sleep(*runLength)
			if err = errors.Join(err, l.compareClocks(), l.Close()); err != nil {
				t.Fatal(err)
			}
			drifted := func(at recording.Time) recording.Time { return at.Add(time.Duration(40e-6 * float64(at))) }
			var log exchangeLog
			l.clock.mu.Lock()
			defer l.clock.mu.Unlock()
			for _, e := range l.clock.exchanges {
				e.Theirs = drifted(e.Theirs)
				log.add(e)
			}
			clock, worst := log.fit(), time.Duration(0)
			for _, e := range log.exchanges {
				worst = max(worst, clock.At(e.Sent).Sub(drifted(e.Sent.Add(12345*time.Second))).Abs())
			}
			t.Logf("error %v, bound %v, drift %.1f ppm", worst, clock.Bound, -clock.Clock().DriftPPM)
			if worst > clock.Bound {
				t.Error("the bound does not cover the error")
			}
		})
	}
}

func TestOptionsArriveAsTheyAre(t *testing.T) {
	want := run.Options{
		Command: []string{"app", "\xff not UTF-8", ""}, Env: []string{"A=b"}, MorePIDs: []int{1, 2}, Policy: "cap:70%",
		Profile: true, Idle: time.Second, Seed: 1 << 63,
	}
	given := want
	given.Stdin, given.Output, given.Started = os.Stdin, os.Stdout, func(int) {}
	sent, err := encodeOptions(given)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := sent.decode(); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestEveryLoginShellReadsTheScriptAlike(t *testing.T) {
	script := strings.TrimSuffix(strings.TrimPrefix(boardCommand(), "sh -c '"), "'")
	if i := strings.IndexAny(script, "'\\!\n"); i >= 0 {
		t.Errorf("some shell would change this: %s", script[i:])
	}
}

func TestADestinationIsNeverAnOption(t *testing.T) {
	for _, destination := range []string{"-V", "--", " "} {
		if args, err := sshArguments(Options{Destination: destination}); err == nil {
			t.Errorf("%q gave %q", destination, args)
		}
	}
	args, err := sshArguments(Options{Destination: "pi@a b", SSH: "env 'x y'"})
	if want := []string{"env", "x y", "pi@a b", boardCommand()}; err != nil || !slices.Equal(args, want) {
		t.Errorf("got %q, %v", args, err)
	}
}

func TestPlatforms(t *testing.T) {
	for said, want := range map[string]Platform{
		"Linux aarch64 2": {GOARCH: "arm64"},
		"Linux aarch64 1": {GOARCH: "arm", GOARM: "7"}, // 32-bit Raspberry Pi OS on a Pi 4.
		"Linux armv6l 1":  {GOARCH: "arm", GOARM: "6"},
		"Linux x86_64 2":  {GOARCH: "amd64"},
		"Linux riscv64 2": {},
		"Darwin arm64 0":  {},
		"":                {},
	} {
		if got, err := parsePlatform(strings.Fields(said)); got != want || (err == nil) != (want != Platform{}) {
			t.Errorf("%q gave %+v, %v", said, got, err)
		}
	}
}
