//go:build linux

package gobin

// Callers returns the other functions that call or jump straight to each of some functions, on
// amd64 or arm64. It looks at every place where such an instruction could start, so code
// that cannot be decoded hides none.
func (f *File) Callers(callees []Func) map[Func][]Func {
	const callAMD64, jumpAMD64, branchARM64 = 0xe8, 0xe9, 0b00101
	byEntry, callers := map[uint64]Func{}, map[Func][]Func{}
	for _, fn := range callees {
		byEntry[fn.Entry] = fn
	}
	note := func(pc, target uint64) {
		if callee, ok := byEntry[target]; ok {
			if caller, _ := f.FuncAt(pc); caller != callee {
				callers[callee] = append(callers[callee], caller)
			}
		}
	}
	start := f.entry(0)
	code := f.Bytes(start, f.entry(f.pcln.nfunc)-start)
	if f.Arch == "amd64" {
		for i := 0; i+5 <= len(code); i++ {
			if pc := start + uint64(i); code[i] == callAMD64 || code[i] == jumpAMD64 {
				note(pc, pc+5+uint64(int32(le.Uint32(code[i+1:]))))
			}
		}
		return callers
	}
	for i := 0; i+4 <= len(code); i += 4 {
		if pc, inst := start+uint64(i), le.Uint32(code[i:]); inst>>26&0b11111 == branchARM64 { // B and BL
			note(pc, flowARM64(inst, pc).target)
		}
	}
	return callers
}
