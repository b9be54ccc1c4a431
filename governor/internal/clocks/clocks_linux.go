// Package clocks records each domain's frequency, and what became of each limit
// that the governor wrote.
package clocks

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/boards"
	"leadfoot/governor/internal/cpufreq"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/sysfs"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

const (
	// period is how often events are collected, and pollPeriod how often clocks
	// are read where the kernel's tracepoints cannot be used.
	period     = 100 * time.Millisecond
	pollPeriod = 10 * time.Millisecond
	// grace is the time that a clock gets to follow a limit.
	grace = 5 * time.Millisecond
	// A limit that still stands is recorded after wait, or after longWait if the
	// kernel's report may yet come: its worker can be starved for seconds.
	wait     = time.Second
	longWait = 10 * time.Second
	// probes is how many usable readings are wanted of the hardware, which is asked
	// at most mostProbes times. On a Pi that holds the mailbox for a millisecond.
	probes     = 8
	mostProbes = 64
)

// A Recorder is at work from [Start] until it is stopped.
type Recorder struct {
	// lifted is set by Stop.
	lifted recording.Time

	sink    recording.Sink
	changes func() []Change
	domains []*domain
	tracer  *tracer // nil when polling
	unread  []report

	done    chan struct{}
	running sync.WaitGroup
}

// Start begins recording. changes returns, in order, the writes made since it
// was last called.
func Start(tree cpufreq.Tree, domains []recording.Domain, changes func() []Change, sink recording.Sink) *Recorder {
	r := &Recorder{sink: sink, changes: changes, done: make(chan struct{})}
	if len(domains) == 0 {
		return r
	}
	for _, d := range domains {
		// What cannot be opened reads zero, which is not known.
		clock, _ := cpufreq.Open(tree.Path(tree.Domain(d.ID), cpufreq.Clock), unix.O_RDONLY)
		r.domains = append(r.domains, &domain{Domain: d, clock: clock, hardware: boards.OpenClock(tree.Root, d)})
	}
	every := pollPeriod
	// The kernel's events are not about a tree of plain files.
	if sysfs.IsKernels(tree.Path(sysfs.CPUDir)) {
		if r.tracer, _ = openTracer(tree); r.tracer != nil {
			every = period
		}
	}
	r.poll()
	r.running.Go(func() {
		tick := time.NewTicker(every)
		defer tick.Stop()
		for n := 1; ; n++ {
			select {
			case <-r.done:
				return
			case <-tick.C:
			}
			if r.tracer == nil {
				r.poll()
			}
			if n%int(period/every) == 0 {
				r.flush(false)
			}
		}
	})
	return r
}

func (r *Recorder) poll() {
	for _, d := range r.domains {
		at := mono.Now()
		r.take(d, report{at: at, kHz: d.nearest(d.clock.KHz())}, true)
	}
}

func (r *Recorder) take(d *domain, rep report, polled bool) {
	// A change is reported once for each CPU, and schedutil repeats itself.
	if rep.kHz != 0 && rep.kHz != d.kHz {
		d.kHz = rep.kHz
		r.sink.Write(recording.Frequency{At: rep.at, Domain: d.ID, KHz: rep.kHz, Polled: polled})
	} else if rep.limits == (Range{}) {
		return
	}
	d.reports = append(d.reports, rep)
}

func (r *Recorder) flush(last bool) {
	// Changes come first, so that all reports from before the latest are in.
	for _, c := range r.changes() {
		if i := slices.IndexFunc(r.domains, func(d *domain) bool { return d.ID == c.Domain }); i >= 0 {
			r.domains[i].waiting = append(r.domains[i].waiting, c)
		}
	}
	now, allowed, longest := mono.Now(), grace+2*pollPeriod, wait
	if r.tracer != nil {
		r.readTracer(now)
		allowed, longest = grace, longWait
	}
	for _, d := range r.domains {
		for len(d.waiting) > 0 {
			c, end := d.waiting[0], now
			if len(d.waiting) > 1 {
				end = d.waiting[1].Began
			} else if !last && now.Sub(c.Written) < longest {
				break
			} else if stands := c.MinKHz != 0 || c.MaxKHz != 0; last && stands && r.lifted > c.Written {
				end = r.lifted
			}
			r.sink.Write(d.settle(c, end, allowed))
			d.waiting = d.waiting[1:]
		}
		// A change that is still on its way to us needs the latest reports.
		needed := now.Add(-wait)
		if len(d.waiting) > 0 {
			needed = min(needed, d.waiting[0].Began)
		}
		d.forget(needed)
		if d.needsProbe() {
			d.asked++
			if kHz := d.hardware.KHz(); kHz != 0 {
				d.probes = append(d.probes, report{at: mono.Now(), kHz: kHz})
			}
		}
	}
}

// readTracer passes on the reports up to now. A later one may have an earlier
// one behind it, in a ring that has been read already.
func (r *Recorder) readTracer(now recording.Time) {
	r.unread = r.tracer.read(r.unread)
	slices.SortStableFunc(r.unread, func(a, b report) int { return cmp.Compare(a.at, b.at) })
	r.unread = slices.DeleteFunc(r.unread, func(rep report) bool {
		if rep.at > now {
			return false
		}
		for _, d := range r.domains {
			if slices.Contains(d.CPUs, rep.cpu) {
				r.take(d, rep, false)
			}
		}
		return true
	})
}

// Stop writes what remains, with a warning for each domain that did not obey.
// A limit that still stood is judged only until lifted, when the governor was told to end.
func (r *Recorder) Stop(lifted recording.Time) (err error) {
	close(r.done)
	r.running.Wait()
	r.lifted = lifted
	r.flush(true)
	for _, d := range r.domains {
		if t := d.byKernel; t.ignored() {
			r.warn(warning.LimitIgnored, fmt.Sprintf("the kernel ignored the policy on domain %d, "+
				"or was too slow for it: %d of %d limits ended with the clock outside them; "+
				"look for another program that sets the frequency, and for errors in dmesg", d.ID,
				t.outside, t.checked))
		} else if t := d.byDriver; t.ignored() {
			r.warn(warning.LimitIgnored, fmt.Sprintf("the hardware ignored the policy on domain %d: "+
				"the kernel reported each change, but %s was outside the limit in %d of %d readings; "+
				"do not trust the times at each frequency, and check the firmware's settings", d.ID,
				d.hardware.Source(), t.outside, t.checked))
		}
		err = errors.Join(err, d.clock.Close(), d.hardware.Close())
	}
	if r.tracer != nil {
		if lost := r.tracer.set.Lost(); lost > 0 {
			r.warn(warning.FrequenciesLost,
				fmt.Sprintf("%d of the kernel's frequency reports were lost while leadfoot was delayed, "+
					"so times at each frequency are approximate", lost))
		}
		err = errors.Join(err, r.tracer.set.Close())
	}
	return err
}

func (r *Recorder) warn(code warning.Code, message string) {
	r.sink.Write(code.With(message))
}
