package stacks

import (
	"encoding/binary"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"leadfoot/internal/goruntime/gobin"
	"leadfoot/internal/linux/perfevent"
)

// An unwinder turns a sample into a stack. The kernel follows the frame
// pointers, which skips the caller of a function that has no frame, or none
// yet. The hottest functions are often such, so the sample also carries the
// place where that return address is: the top of the stack or a register.
type unwinder struct {
	arch      string
	locations *locations
	maxDepth  int
	pcs       []uint64
	// frameFirst is set for amd64 code up to Go 1.20, which makes its whole frame before it
	// saves the frame pointer. The return address then lies beyond that frame.
	frameFirst bool
}

// The numbers that perf gives to arm64's frame pointer, link register and
// stack pointer.
const arm64FP, arm64LR, arm64SP = 29, 30, 31

// And those of amd64's frame pointer and stack pointer.
const amd64FP, amd64SP = 6, 7

// contextMarks and above are entries of a call chain that are not addresses.
const contextMarks = 1<<64 + unix.PERF_CONTEXT_MAX

func newUnwinder(f *gobin.File, l *locations) *unwinder {
	u := &unwinder{arch: f.Arch, locations: l, maxDepth: unix.PERF_MAX_STACK_DEPTH, frameFirst: f.FrameFirst()}
	text, _ := os.ReadFile("/proc/sys/kernel/perf_event_max_stack") // Without it the default holds.
	if depth, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
		u.maxDepth = depth
	}
	return u
}

func (u *unwinder) hasFramePointers() bool { return u.arch != "arm" }

// ask makes samples carry what appendStack reads.
func (u *unwinder) ask(attr *unix.PerfEventAttr) {
	attr.Sample_type = unix.PERF_SAMPLE_CALLCHAIN
	if u.hasFramePointers() {
		attr.Sample_type |= unix.PERF_SAMPLE_STACK_USER
		attr.Sample_stack_user = 16
	}
	if u.frameFirst {
		// A function with a larger frame spends next to none of its time in making it.
		attr.Sample_type |= unix.PERF_SAMPLE_REGS_USER
		attr.Sample_regs_user, attr.Sample_stack_user = 1<<amd64FP|1<<amd64SP, 256
	}
	if u.arch == "arm64" {
		attr.Sample_type |= unix.PERF_SAMPLE_REGS_USER
		attr.Sample_regs_user = 1<<arm64FP | 1<<arm64LR | 1<<arm64SP
	}
}

// words reads a sample. Past its end it returns zeros.
type words []byte

func (w *words) next() uint64 {
	if len(*w) < 8 {
		return 0
	}
	x := binary.LittleEndian.Uint64(*w)
	*w = (*w)[8:]
	return x
}

// appendStack appends the IDs of a sample's locations, innermost first.
func (u *unwinder) appendStack(stack []uint32, r perfevent.Record) []uint32 {
	if r.Misc&unix.PERF_RECORD_MISC_CPUMODE_MASK != unix.PERF_RECORD_MISC_USER {
		stack = append(stack, u.locations.named(inKernel))
	}
	rest := words(r.Data)
	u.pcs = u.pcs[:0]
	for range rest.next() {
		if pc := rest.next(); pc != 0 && pc < contextMarks {
			u.pcs = append(u.pcs, pc)
		}
	}
	if len(u.pcs) == 0 {
		return stack // The thread is on its way out.
	}
	leaf := u.locations.at(u.pcs[0])
	stack = append(stack, leaf.id)
	if !u.hasFramePointers() {
		return stack
	}
	push := func(returnAddress uint64) {
		loc := u.locations.at(returnAddress - 1)
		if loc.stackUsed >= 0 || loc.id != stack[len(stack)-1] {
			stack = append(stack, loc.id)
		}
	}
	// Assembly that switches stacks may hold anything in these places.
	if pc := u.skipped(leaf, rest); pc != 0 && u.locations.at(pc-1).stackUsed >= 0 {
		push(pc)
	}
	for _, pc := range u.pcs[1:] {
		push(pc)
	}
	if len(u.pcs) >= u.maxDepth {
		stack = append(stack, u.locations.named(tooDeep))
	}
	return stack
}

// skipped returns the running function's return address if the chain lacks it,
// and otherwise zero.
func (u *unwinder) skipped(leaf location, rest words) uint64 {
	if u.frameFirst {
		return beyondFrame(leaf, rest)
	}
	var fp, lr, sp uint64
	// Registers follow a word that names their ABI, and the stack its size.
	if u.arch == "arm64" && rest.next() != 0 {
		fp, lr, sp = rest.next(), rest.next(), rest.next()
	}
	if rest.next() == 0 {
		return 0
	}
	top, second := rest.next(), rest.next()
	switch amd64 := u.arch == "amd64"; {
	case amd64 && leaf.stackUsed == 0:
		return top
	case amd64 && leaf.stackUsed == 8 && (len(u.pcs) == 1 || second != u.pcs[1]):
		return second // The frame pointer is saved, but not set yet.
	case !amd64 && leaf.stackUsed == 0:
		return lr
	case !amd64 && leaf.stackUsed > 0 && fp-sp == uint64(leaf.stackUsed)-8:
		return top // The frame pointer is still, or again, the caller's.
	}
	return 0
}

// beyondFrame is skipped for code that makes its frame first.
func beyondFrame(leaf location, rest words) uint64 {
	if rest.next() == 0 || leaf.stackUsed < 0 {
		return 0
	}
	fp, sp, size, used := rest.next(), rest.next(), rest.next(), uint64(leaf.stackUsed)
	if inChain := used > 0 && fp-sp == used-8; inChain || used >= min(size, uint64(len(rest))) {
		return 0
	}
	rest = rest[used:]
	return rest.next()
}
