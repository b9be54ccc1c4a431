//go:build linux

package gobin

import (
	"fmt"
	"strings"
)

// ProbeSite returns the address of the first instruction that runs exactly
// once for each call, with the arguments and the stack pointer as they were on
// entry. That is the one after the stack check, since a function starts again
// after growing its stack, or the entry of a function that has no check. On
// amd64 it is usually a PUSH, which the kernel emulates rather than steps.
//
// A probe inside an instruction corrupts the program, so ProbeSite first proves
// that the function table describes the code.
func (f *File) ProbeSite(fn Func) (uint64, error) {
	witness, _ := f.Func("runtime.gcStart")
	_, callee := f.stackCheck(witness)
	if grow, _ := f.FuncAt(callee); grow.Entry != callee || !strings.HasPrefix(grow.Name, "runtime.morestack") {
		return 0, f.unknown("runtime.gcStart does not begin with a stack check where the function table puts it")
	}
	site, _ := f.stackCheck(fn)
	if site >= fn.End || f.flowAt(site).kind == flowInvalid {
		return 0, f.unknown(fmt.Sprintf("the first instructions of %s cannot be decoded", fn.Name))
	}
	return site, nil
}

// stackCheck returns the address after a function's stack check and the
// function that grows its stack, or its entry and zero.
func (f *File) stackCheck(fn Func) (after, grow uint64) {
	// The check of a huge frame has two branches, and amd64 pads them with NOPs.
	const longest = 10
	after = fn.Entry
	pc := fn.Entry
	for range longest {
		fl := f.flowAt(pc)
		if fl.kind == flowBranch {
			callee, ok := f.growsStack(fn, fl.target)
			if !ok {
				break
			}
			after, grow = fl.next, callee
		} else if fl.kind != flowNext {
			break
		}
		pc = fl.next
	}
	return after, grow
}

// growsStack reports whether the code at pc makes one call and then starts the
// function again, and what it calls.
func (f *File) growsStack(fn Func, pc uint64) (callee uint64, ok bool) {
	for pc > fn.Entry && pc < fn.End {
		fl := f.flowAt(pc)
		switch {
		case fl.kind == flowCall && callee == 0:
			callee = fl.target
		case fl.kind != flowNext:
			return callee, callee != 0 && fl.kind == flowJump && fl.target == fn.Entry
		}
		pc = fl.next
	}
	return 0, false
}
