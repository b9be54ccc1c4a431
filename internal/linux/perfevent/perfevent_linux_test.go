package perfevent

import (
	"bufio"
	"encoding/binary"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/proc"
	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testtarget"
	"leadfoot/recording"
)

func TestRingWrapsWithoutAllocating(t *testing.T) {
	const page, pid = 4096, 7
	r := newRing(-1, make([]byte, 2*page), page)
	r.pid = pid
	// Start just short of the point where 32-bit positions overflow.
	r.next = 1<<32 - 3*page
	*r.head = r.next
	le := binary.LittleEndian
	raw := make([]byte, 40)
	write := func(process uint32, value uint64) {
		le.PutUint32(raw, unix.PERF_RECORD_SAMPLE)
		le.PutUint16(raw[6:], uint16(len(raw)))
		le.PutUint32(raw[16:], process)
		le.PutUint64(raw[24:], value)
		le.PutUint64(raw[32:], ^value)
		for _, b := range raw {
			r.data[*r.head%page] = b
			*r.head++
		}
	}
	var n uint64
	allocs := testing.AllocsPerRun(1000, func() {
		n++
		write(pid+1, 0)
		write(pid, n)
		got, ok := r.Next()
		if !ok || got.Time != recording.Time(n) || le.Uint64(got.Data) != ^n {
			t.Fatalf("record %d came back as %+v, %v", n, got, ok)
		}
		if _, ok := r.Next(); ok || *r.tail != *r.head {
			t.Fatalf("after record %d the ring is not empty", n)
		}
	})
	if allocs != 0 {
		t.Errorf("%v allocations per record", allocs)
	}
}

func TestRunningProcess(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), testtarget.Churn(t, testtarget.Options{}), "-stdin")
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := errors.Join(stdin.Close(), cmd.Wait()); err != nil {
			t.Error(err)
		}
	}()
	if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil {
		t.Fatal(err)
	}

	start := mono.Now()
	set, err := Open(cmd.Process.Pid, Spec{What: "samples", RingBytes: 1, Attrs: []unix.PerfEventAttr{
		{Type: unix.PERF_TYPE_SOFTWARE, Config: unix.PERF_COUNT_SW_CPU_CLOCK, Sample: 100_000},
	}})
	if errors.Is(err, os.ErrPermission) {
		testenv.Unavailable(t, err.Error())
	} else if err != nil {
		t.Fatal(err)
	}
	// One page holds a few milliseconds, so reading this rarely loses records.
	seen := map[int32]bool{}
	for deadline := time.Now().Add(time.Minute); len(seen) < 2 || set.Lost() == 0; time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("saw %d threads and lost %d records", len(seen), set.Lost())
		}
		for _, ring := range set.Rings {
			for r, ok := ring.Next(); ok; r, ok = ring.Next() {
				if r.Type != unix.PERF_RECORD_SAMPLE {
					continue
				}
				seen[r.Thread] = true
				if r.IP == 0 || r.Time < start || r.Time > mono.Now().Add(time.Millisecond) {
					t.Fatalf("sample %+v is not from after %d", r, start)
				}
			}
		}
	}
	threads, err := proc.Process(cmd.Process.Pid).Threads()
	if err := errors.Join(err, set.Close()); err != nil {
		t.Fatal(err)
	}
	for tid := range seen {
		if !slices.Contains(threads, int(tid)) {
			t.Errorf("thread %d is not among the process's %v", tid, threads)
		}
	}
}

func TestRefusalNamesTheWayOut(t *testing.T) {
	for paranoid, want := range map[int]string{3: "sysctl kernel.perf_event_paranoid=2", 2: "another user's"} {
		err := explain("samples", unix.EACCES, paranoid)
		if !errors.Is(err, os.ErrPermission) || !strings.Contains(err.Error(), want) {
			t.Errorf("at level %d: %v", paranoid, err)
		}
	}
}
