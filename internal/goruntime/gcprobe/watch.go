//go:build linux

package gcprobe

import (
	"cmp"
	"encoding/binary"
	"errors"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/goruntime/gcstate"
	"leadfoot/internal/goruntime/gobin"
	"leadfoot/internal/linux/perfevent"
	"leadfoot/recording"
)

const (
	// breakOnWrite is the kernel's HW_BREAKPOINT_W.
	breakOnWrite = 2
	sampleBytes  = 56
)

// Watch sets a watchpoint on each of the four stamps. Each sample carries the
// register that is being stored, so a stamp is exact however late it is read,
// on arm64 too, where the trap comes before the store. The last stamp wakes
// whoever polls the rings, and so does the first if wakeAtStart is set.
//
// If p has Transitions, which is for amd64 only, it sets a breakpoint on each of those two
// instead. That leaves two debug registers free. The stamps are the same, but the first
// is reported only once the world has stopped, and the other two stamps wake the reader too.
func Watch(arch string, p gcstate.Process, wakeAtStart bool) (*perfevent.Set, error) {
	switch {
	case arch == "arm":
		return nil, errors.New("watchpoints lose hits in a 32-bit program; build it with GOARCH=arm64")
	case runtime.GOARCH == "arm":
		return nil, errors.New("a 32-bit leadfoot cannot watch a 64-bit program; use the arm64 build")
	}
	attrs := watchpoints(arch, p)
	if p.Transitions.Start != 0 {
		attrs = breakpoints(p)
	}
	first, last := &attrs[0], &attrs[len(attrs)-1]
	// Watchpoints outlive an exec, which this has the kernel announce.
	last.Bits, last.Wakeup = unix.PerfBitComm|unix.PerfBitCommExec, 1
	if wakeAtStart {
		first.Wakeup = 1
	}
	set, err := perfevent.Open(p.PID, perfevent.Spec{What: "hardware watchpoints", Attrs: attrs, RingBytes: 128 << 10})
	if errors.Is(err, unix.ENOSPC) {
		return nil, errors.New("no free debug register: it takes four watchpoints; " +
			"detach any debugger or other leadfoot from the program")
	}
	return set, err
}

func watchpoints(arch string, p gcstate.Process) []unix.PerfEventAttr {
	attrs := make([]unix.PerfEventAttr, len(p.Layout.Stores))
	for i, store := range p.Layout.Stores {
		attrs[i] = unix.PerfEventAttr{
			Type: unix.PERF_TYPE_BREAKPOINT, Bp_type: breakOnWrite,
			Ext1: p.Layout.Stamps + p.Bias + 8*uint64(i), Ext2: 8,
			Sample: 1, Sample_type: unix.PERF_SAMPLE_ADDR,
		}
		if store.Register != gobin.NoRegister {
			attrs[i].Sample_type |= unix.PERF_SAMPLE_REGS_USER
			attrs[i].Sample_regs_user = 1 << perfRegister(arch, store.Register)
		}
	}
	return attrs
}

// breakpoints have samples of the same size as watchpoints. They hold the registers BX and
// CX, which are a method's first two arguments on amd64, in place of an address and one register.
func breakpoints(p gcstate.Process) []unix.PerfEventAttr {
	const bx, cx = 1, 2
	var attrs []unix.PerfEventAttr
	for _, site := range []uint64{p.Transitions.Start, p.Transitions.Finish} {
		attr := perfevent.Breakpoint(site + p.Bias)
		attr.Sample_type, attr.Sample_regs_user = unix.PERF_SAMPLE_REGS_USER, 1<<bx|1<<cx
		attrs = append(attrs, attr)
	}
	return attrs
}

// perfRegister turns a register's number in instructions into perf's.
func perfRegister(arch string, r int) int {
	switch {
	case arch != "amd64":
		return r
	case r >= 8:
		return r + 8
	}
	return [...]int{0, 2, 3, 1, 7, 6, 4, 5}[r] // AX, CX, DX, BX, SP, BP, SI, DI
}

// A Hit is the writing of a stamp, or else one of the events below.
type Hit struct {
	// Stamp is an index of [gcstate.Snapshot.Stamps], Overflow or Exec.
	Stamp int
	At    recording.Time
	// Late is set when At is the time of the trap and not the stamp's value.
	Late bool
}

const (
	// Overflow says that the hits between this one and the next Read are lost.
	Overflow = -1 - iota
	// Exec says that later hits are another program's.
	Exec
	// pauseFinished stands for Mark or End until the hits are in order.
	pauseFinished
)

// Hits merges the rings of [Watch].
type Hits struct {
	process gcstate.Process
	rings   []*perfevent.Ring
	hits    []Hit
	// latest holds the last value of each stamp.
	latest [4]recording.Time
	// finishing is the stamp that will finish the pause under way, or else pauseFinished.
	finishing int
}

// NewHits reads rings that the caller still owns.
func NewHits(p gcstate.Process, rings []*perfevent.Ring) *Hits {
	return &Hits{process: p, rings: rings, hits: make([]Hit, 0, 1024), finishing: pauseFinished}
}

// Read returns the new hits in order, valid until the next call. It goes round
// the rings until all are empty, so that a hit never comes before an earlier
// one from another CPU. It allocates only for a backlog of a thousand hits.
func (h *Hits) Read() []Hit {
	h.hits = h.hits[:0]
	for before := -1; before < len(h.hits); {
		before = len(h.hits)
		for _, ring := range h.rings {
			room := ring.Bytes()/sampleBytes - 4
			for r, ok := ring.Next(); ok; r, ok = ring.Next() {
				h.add(r)
				// The kernel says that it dropped records only with the next that
				// fits, which is too late to keep two half cycles from being joined.
				if room--; room == 0 {
					h.hits = append(h.hits, Hit{Stamp: Overflow, At: r.Time})
				}
			}
		}
	}
	slices.SortStableFunc(h.hits, func(a, b Hit) int { return cmp.Compare(a.At, b.At) })
	h.nameFinishes()
	// On arm64 a store traps again if a signal comes between the trap and the store.
	h.hits = slices.DeleteFunc(h.hits, func(hit Hit) bool {
		if hit.Stamp < 0 {
			return hit.Stamp == pauseFinished // Its start was not seen.
		}
		repeated := h.latest[hit.Stamp] == hit.At
		h.latest[hit.Stamp] = hit.At
		return repeated
	})
	if i := slices.IndexFunc(h.hits, func(hit Hit) bool { return hit.Stamp == Overflow }); i >= 0 {
		return h.hits[:i+1]
	}
	return h.hits
}

// nameFinishes tells the two finishes of a cycle apart by the start that comes before each.
func (h *Hits) nameFinishes() {
	for i, hit := range h.hits {
		switch hit.Stamp {
		case gcstate.SweepTermination, gcstate.MarkTermination:
			h.finishing = hit.Stamp + 1
		case pauseFinished:
			h.hits[i].Stamp, h.finishing = h.finishing, pauseFinished
		case Overflow:
			h.finishing = pauseFinished
			return // The later hits are dropped.
		}
	}
}

// transition reads the sample of a breakpoint, which holds the kind of registers, BX and CX.
func (h *Hits) transition(r perfevent.Record) Hit {
	bx, cx := binary.LittleEndian.Uint64(r.Data[8:]), binary.LittleEndian.Uint64(r.Data[16:])
	stamp, value := gcstate.SweepTermination, cx
	if r.IP-h.process.Bias == h.process.Transitions.Finish {
		stamp, value = pauseFinished, bx
	} else if byte(bx) == 0 {
		stamp = gcstate.MarkTermination
	}
	return Hit{Stamp: stamp, At: recording.Time(value).Add(-h.process.Ahead)}
}

func (h *Hits) add(r perfevent.Record) {
	le := binary.LittleEndian
	switch {
	case r.Type == unix.PERF_RECORD_COMM && r.Misc&unix.PERF_RECORD_MISC_COMM_EXEC != 0:
		h.hits = append(h.hits, Hit{Stamp: Exec, At: r.Time})
	case r.Type == unix.PERF_RECORD_SAMPLE && h.process.Transitions.Start != 0 && len(r.Data) >= 24:
		h.hits = append(h.hits, h.transition(r))
	case r.Type == unix.PERF_RECORD_SAMPLE && len(r.Data) >= 8:
		// The sample holds the address, then the kind of registers and the one asked for.
		l := &h.process.Layout
		stamp := (le.Uint64(r.Data) - h.process.Bias - l.Stamps) / 8
		if stamp >= uint64(len(l.Stores)) {
			return
		}
		hit := Hit{Stamp: int(stamp), At: r.Time, Late: true}
		const longestInstruction = 15
		if len(r.Data) >= 24 && r.IP-h.process.Bias-l.Stores[stamp].PC <= longestInstruction {
			value := recording.Time(le.Uint64(r.Data[16:])).Add(-h.process.Ahead)
			if age := r.Time.Sub(value); age > -time.Millisecond && age < time.Hour {
				hit.At, hit.Late = value, false
			}
		}
		h.hits = append(h.hits, hit)
	}
}
