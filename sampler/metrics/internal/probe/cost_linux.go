package probe

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/goruntime/gobin"
	"leadfoot/sampler/metrics/internal/mdl"
	"leadfoot/sampler/metrics/internal/probeplan"
)

// A Cost is the CPU time of one hit. Nearly all of it is the trap, so it hardly
// depends on the snippet.
type Cost struct{ Emulated, Stepped time.Duration }

// Of returns the cost of the hits in t.
func (c Cost) Of(t Totals) time.Duration {
	return time.Duration(t.Emulated)*c.Emulated + time.Duration(t.Stepped)*c.Stepped
}

// Measure finds the cost on this machine by probing a function of our own.
var Measure = sync.OnceValues(func() (c Cost, err error) {
	f, err := gobin.OpenProcess(os.Getpid())
	if err != nil {
		return c, fmt.Errorf("measuring the cost of a probe: %w", err)
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	fn, _ := f.Func(runtime.FuncForPC(reflect.ValueOf(timedFunction).Pointer()).Name())
	sites, err := f.Sites(fn)
	if err != nil {
		return c, err
	}
	// On both architectures one of these is emulated and the other is stepped.
	for _, site := range []gobin.Site{sites.Entry, sites.Returns[0]} {
		each, err := timeHits(f, site)
		if err != nil {
			return c, err
		}
		if site.Emulated {
			c.Emulated = each
		} else {
			c.Stepped = each
		}
	}
	return Cost{cmp.Or(c.Emulated, c.Stepped), cmp.Or(c.Stepped, c.Emulated)}, nil
})

// timedFunction has a frame, as most functions do.
//
//go:noinline
func timedFunction(depth int) int {
	if depth > 0 {
		depth += timedFunction(depth - 1)
	}
	return depth
}

func timeHits(f *gobin.File, site gobin.Site) (time.Duration, error) {
	const calls = 200
	p, err := Insert(f, os.Getpid(), &probeplan.Instance{Kind: mdl.Counter, Counters: 1, Points: []probeplan.Point{{
		Addr: site.Addr, Where: "a function of Leadfoot's own",
		Steps: []probeplan.Step{{Op: probeplan.Add, Value: probeplan.Expr{Value: 1}}},
	}}})
	if err != nil {
		return 0, err
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err = p.Start()
	depth := timedFunction(0) // The first hit also maps the page in which the kernel steps.
	var before, after unix.Timespec
	err = errors.Join(err, unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &before))
	for range calls {
		depth = timedFunction(depth)
	}
	err = errors.Join(err, unix.ClockGettime(unix.CLOCK_THREAD_CPUTIME_ID, &after))
	return time.Duration(after.Nano()-before.Nano()) / calls, errors.Join(err, p.Close())
}
