package stacks

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/goruntime/gcstate"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/perfevent"
	"leadfoot/internal/linux/wakeup"
	"leadfoot/recording"
	"leadfoot/sampler"
)

// A slowPath samples one of the allocator's two slow paths, from a goroutine of its own.
type slowPath struct {
	allocator *gcstate.Allocator
	// site is the allocator's Refill or Large.
	site     uint64
	stop     int
	unwinder *unwinder
	tally    allocationTally

	set    *perfevent.Set
	memory *gcstate.Memory
	pace   pace
	on     bool
	// stopped is set when the observer is stopped, and gone when the program's memory is.
	stopped, gone bool
	// replaced is when the process ran another executable, or zero.
	replaced recording.Time
	hits     []hit
}

// A hit is one pass of a thread through the slow path.
type hit struct {
	at     recording.Time
	thread int32
	class  int
	// bytes is the size of the span: that of the large object, or one for small objects.
	bytes int64
	stack []uint32
}

// breakpointSpec asks for the stack and the second argument, which perf numbers 1 on both
// architectures.
func breakpointSpec(addr uint64) perfevent.Spec {
	attr := perfevent.Breakpoint(addr)
	attr.Sample_type, attr.Sample_regs_user = unix.PERF_SAMPLE_CALLCHAIN|unix.PERF_SAMPLE_REGS_USER, 1<<1
	attr.Bits = unix.PerfBitComm | unix.PerfBitCommExec | unix.PerfBitExcludeCallchainKernel
	attr.Wakeup = 64
	return perfevent.Spec{What: "hardware breakpoints", Attrs: []unix.PerfEventAttr{attr}, RingBytes: 256 << 10}
}

// open leaves nothing open if it fails.
func (p *slowPath) open(process gcstate.Process) (err error) {
	if p.pace.hitCost, err = measureHitCost(); err != nil {
		return err
	}
	if p.memory, err = gcstate.OpenMemory(process); err != nil {
		return err
	}
	// What a running program has allocated so far is not part of the run.
	if err = p.memory.ReadAllocated(p.allocator, &p.tally.counted); err == nil {
		p.tally.written, p.on = p.tally.counted, true
		p.set, err = perfevent.Open(process.PID, breakpointSpec(p.site+process.Bias))
	}
	if err != nil {
		return errors.Join(err, p.memory.Close())
	}
	return nil
}

// run samples until the observer is stopped or the program is gone.
func (p *slowPath) run() error {
	defer wakeup.Promptly()()
	// Long stretches average out which moments the breakpoint happened to be on.
	const forceEvery = 10
	first, last, stretch := 1, gcstate.SizeClasses, 500*time.Millisecond
	if p.site == p.allocator.Large { // With few samples of the biggest objects, their bytes would go to the next size.
		first, last, stretch = 0, 1, 5*time.Second
	}
	for written, writes := mono.Now(), 0; !p.stopped && !p.gone; {
		start := mono.Now()
		onAt, onFor, err := p.sample()
		if err != nil {
			return err
		}
		elapsed := mono.Now().Sub(start)
		if p.count(); p.gone {
			// No count covers the hits that are still in the rings.
			p.tally.finish(first, last)
		}
		if onFor == 0 {
			onFor = elapsed
		}
		p.read()
		p.addHits(onAt, onFor, elapsed)
		if !p.gone && start.Sub(written) >= stretch {
			written, writes = start, writes+1
			p.tally.write(first, last, writes%forceEvery == 0)
		}
	}
	if p.gone {
		p.tally.writeUncounted()
	} else {
		p.tally.finish(first, last)
	}
	return p.turn(false)
}

// sample takes one turn. It returns when the breakpoint went on and for how long, or zeros if it was
// on all the time.
func (p *slowPath) sample() (onAt recording.Time, onFor time.Duration, err error) {
	off, on := p.pace.next()
	if off == 0 {
		return 0, 0, errors.Join(p.turn(true), p.wait(sampler.Interval, p.set.Rings))
	}
	if err := errors.Join(p.turn(false), p.wait(off, nil)); err != nil {
		return 0, 0, err
	}
	// An exec is not announced while the breakpoint is off.
	if p.count(); p.gone || p.stopped {
		return 0, 0, nil
	}
	start := mono.Now()
	err = p.turn(true)
	switching := mono.Now().Sub(start)
	err = errors.Join(err, p.wait(on, nil))
	onFor = mono.Now().Sub(start)
	p.pace.noteSwitch(switching)
	return start, onFor, errors.Join(err, p.turn(false))
}

func (p *slowPath) turn(on bool) error {
	if p.on == on {
		return nil
	}
	p.on = on
	return p.set.Switch(on)
}

// wait returns after d, or sooner if the observer is stopped or one of the rings has many hits.
func (p *slowPath) wait(d time.Duration, rings []*perfevent.Ring) error {
	fds := []unix.PollFd{{Fd: int32(p.stop), Events: unix.POLLIN}}
	for _, ring := range rings {
		fds = append(fds, unix.PollFd{Fd: int32(ring.FD()), Events: unix.POLLIN})
	}
	_, err := unix.Ppoll(fds, new(unix.NsecToTimespec(int64(d))), nil)
	if err != nil && !errors.Is(err, unix.EINTR) {
		return fmt.Errorf("waiting for samples of allocations: %w", err)
	}
	p.stopped = fds[0].Revents != 0
	if slices.ContainsFunc(fds, func(fd unix.PollFd) bool { return fd.Revents&unix.POLLHUP != 0 }) {
		// The ring of a thread that has ended would wake us without pause.
		return p.wait(time.Millisecond, nil)
	}
	return nil
}

// count reads the runtime's own counts, which fails only once the program is gone.
func (p *slowPath) count() {
	p.gone = p.gone || p.memory.ReadAllocated(p.allocator, &p.tally.counted) != nil
}

// read moves the hits from the rings to p.hits.
func (p *slowPath) read() {
	p.hits = p.hits[:0]
	for _, ring := range p.set.Rings {
		for r, ok := ring.Next(); ok; r, ok = ring.Next() {
			if r.Type == unix.PERF_RECORD_SAMPLE {
				p.hits = append(p.hits, p.parse(r))
			} else if r.Type == unix.PERF_RECORD_COMM && r.Misc&unix.PERF_RECORD_MISC_COMM_EXEC != 0 {
				p.replaced = r.Time
			}
		}
	}
	p.hits = slices.DeleteFunc(p.hits, func(h hit) bool {
		return h.bytes <= 0 || p.replaced != 0 && h.at >= p.replaced
	})
}

func (p *slowPath) parse(r perfevent.Record) hit {
	h, rest, places := hit{at: r.Time, thread: r.Thread}, words(r.Data), p.unwinder.locations
	// The slow path has no frame yet, so the chain lacks its caller, which is in the runtime too.
	for range rest.next() {
		if pc := rest.next(); pc == r.IP {
			h.stack = append(h.stack, places.at(pc).id)
		} else if pc != 0 && pc < contextMarks {
			h.stack = append(h.stack, places.at(pc-1).id)
		}
	}
	if len(h.stack) >= p.unwinder.maxDepth {
		h.stack = append(h.stack, places.named(tooDeep))
	}
	rest.next() // the kind of registers
	if argument := rest.next(); p.site == p.allocator.Large {
		const page = 8 << 10
		h.bytes = int64(argument+page-1) / page * page
	} else if h.class = int(byte(argument) >> 1); h.class > 0 && h.class < gcstate.SizeClasses {
		h.bytes = p.allocator.SpanBytes(h.class)
	}
	return h
}

// addHits weighs the hits of a turn that took elapsed, in which the breakpoint was on from onAt for at least onFor.
// If we are held up, it is on for longer than we meant, and only the hits' own times show that.
func (p *slowPath) addHits(onAt recording.Time, onFor, elapsed time.Duration) {
	byThread, inTurn := map[int32]int{}, 0
	for _, h := range p.hits {
		if h.at >= onAt {
			byThread[h.thread]++
			inTurn++
			onFor = min(max(onFor, h.at.Sub(onAt)), elapsed)
		}
	}
	for _, h := range p.hits {
		weight := 1.0 // A hit from before the turn came while the breakpoint was always on.
		if h.at >= onAt {
			weight = p.pace.weight(byThread[h.thread], onFor, elapsed)
		}
		p.tally.add(h, weight)
	}
	p.pace.note(inTurn, onFor, elapsed)
}
