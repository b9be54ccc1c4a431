package governor

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/goruntime/gcprobe"
	"leadfoot/internal/goruntime/trigger"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/selfexec"
	"leadfoot/internal/test/testboard"
	"leadfoot/internal/test/testtarget"
	"leadfoot/recording"
	"leadfoot/sampler/gc"
)

// turn is how many cycles one reader sees before the other takes over. Taking
// turns puts the same noise on both.
const turn = 100

func init() { selfexec.Handle("bare-reader", bareReader) }

// bareReader waits on the ring buffer in descriptor 3 at real-time priority, does
// nothing but read the clock, and prints its delays.
func bareReader(args []string) int {
	slow := takePriority(args)
	ring, err := gcprobe.AdoptRing(3)
	if err := errors.Join(slow, err); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	var record gcprobe.Record
	for ring.Next(&record) {
	}
	delays := make([]time.Duration, 0, 2*turn)
	epoll, _ := unix.EpollCreate1(0)
	_ = unix.EpollCtl(epoll, unix.EPOLL_CTL_ADD, 3, &unix.EpollEvent{Events: unix.EPOLLIN | unix.EPOLLET})
	for events := make([]unix.EpollEvent, 1); len(delays) <= turn; {
		_, _ = unix.EpollWait(epoll, events, -1)
		for ring.Next(&record) {
			if record.Kind == recording.CycleStart {
				delays = append(delays, mono.Now().Sub(record.At))
			}
		}
	}
	_ = json.NewEncoder(os.Stdout).Encode(delays[1 : turn+1])
	return 0
}

// BenchmarkStartToWrite measures from the probe at a cycle's start to the return
// of the governor's write, beside a bare reader of the same ring, while the
// program keeps two cores busy. An iteration is 100 cycles for each.
func BenchmarkStartToWrite(b *testing.B) {
	pid, source := follow(b, testtarget.Churn(b, testtarget.Options{}), gc.Options{Source: trigger.EBPF},
		recording.SinkFunc(func(recording.Event) {}), "GOMAXPROCS=2")
	// Like sysfs, and unlike a disk, this has no journal to wait for.
	b.Setenv("TMPDIR", "/dev/shm")
	root := testboard.New(b)
	var ours, bare []time.Duration
	for b.Loop() {
		theirs, err := source.Edges()
		must(b, err)
		cmd := selfexec.Command("bare-reader")
		cmd.Env, cmd.ExtraFiles, cmd.Stderr = []string{"GOGC=off", "GOMAXPROCS=2"}, theirs.Files[1:], os.Stderr
		text, err := cmd.Output()
		must(b, err)
		must(b, theirs.Close())
		var delays []time.Duration
		must(b, json.Unmarshal(text, &delays))
		bare = append(bare, delays...)

		s := prepare(b, root, "cap:900MHz,domains=0")
		edges, err := source.Edges()
		must(b, err)
		must(b, s.Start(pid, edges))
		for len(all[recording.Limit](s.tape)) < 2*(turn+1) {
			time.Sleep(100 * time.Millisecond)
		}
		must(b, s.Stop())
		// Each reader's first cycle may have begun while it was still starting.
		for _, l := range all[recording.Limit](s.tape)[2 : 2*(turn+1)] {
			if l.MaxKHz != 0 {
				ours = append(ours, l.Written.Sub(l.Asked))
			}
		}
	}
	percentile := func(delays []time.Duration, p int) float64 {
		slices.Sort(delays)
		return float64(delays[len(delays)*p/100]) / float64(time.Microsecond)
	}
	b.ReportMetric(0, "ns/op")
	for _, p := range []int{50, 99} {
		b.ReportMetric(percentile(ours, p), fmt.Sprintf("write-p%d-µs", p))
		b.ReportMetric(percentile(bare, p), fmt.Sprintf("bare-p%d-µs", p))
	}
	b.ReportMetric(percentile(ours, 99)/percentile(bare, 99), "p99-ratio")
}
