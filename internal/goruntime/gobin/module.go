//go:build linux

package gobin

import (
	"bytes"
	"debug/elf"
	"iter"
)

// Words of the runtime's moduledata, the same from Go 1.19 to 1.27.
const (
	moduleFuncnames = 1
	moduleMinPC     = 20
	moduleMaxPC     = 21
	moduleText      = 22
	moduleNoptrdata = 24
	moduleEnoptrbss = 31
)

// findTables looks for a function table's header and the module data that
// points to it. Each vouches for the other, which tells them from a Go binary
// embedded as data.
func (f *File) findTables() error {
	for addr := range f.headerCandidates() {
		table, ok := f.parsePclntab(addr)
		if !ok {
			continue
		}
		f.pcln = table
		for f.module = range f.pointersTo(addr) {
			if f.moduleWord(moduleFuncnames) != table.funcnamesAddr {
				continue
			}
			f.Text = f.moduleWord(moduleText)
			if f.moduleWord(moduleMinPC) != f.entry(0) || f.moduleWord(moduleMaxPC) != f.entry(table.nfunc) {
				return f.unknown("its module data and its function table disagree on where the code is")
			}
			return nil
		}
	}
	return f.unknown("it has no function table in the form of Go 1.19 to 1.27")
}

// headerCandidates yields addresses that may hold the function table. An
// external linker merges its section into another, and some packers drop all
// section headers, so the last resort is a search for its first bytes.
func (f *File) headerCandidates() iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for _, name := range []string{".gopclntab", ".data.rel.ro.gopclntab"} {
			if s := f.elf.Section(name); s != nil && !yield(s.Addr) {
				return
			}
		}
		for _, format := range formats {
			if !f.search(format.magic, elf.PF_R, yield) {
				return
			}
		}
	}
}

// search yields the aligned addresses of a pattern in segments that have the
// given permission, until yield returns false, and reports whether it came to the end.
// It starts with the last segment, since code comes first and is the least likely place.
func (f *File) search(pattern []byte, flag elf.ProgFlag, yield func(uint64) bool) bool {
	for i := len(f.elf.Progs) - 1; i >= 0; i-- {
		p := f.elf.Progs[i]
		if p.Type != elf.PT_LOAD || p.Flags&flag == 0 {
			continue
		}
		data := f.segment(p)
		for at := 0; ; at++ {
			n := bytes.Index(data[at:], pattern)
			if n < 0 {
				break
			}
			at += n
			if addr := p.Vaddr + uint64(at); addr%uint64(f.PtrSize) == 0 && !yield(addr) {
				return false
			}
		}
	}
	return true
}

// pointersTo yields the addresses of writable words that point to target.
func (f *File) pointersTo(target uint64) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		if !f.search(le.AppendUint64(nil, target)[:f.PtrSize], elf.PF_W, yield) {
			return
		}
		for addr, value := range f.relocations {
			if value == target && !yield(addr) {
				return
			}
		}
	}
}

// relocations yields the words that the loader fills with an address in this
// file, and those addresses. Some linkers leave such words zero in the file.
// 32-bit ARM always keeps the value in place.
func (f *File) relocations(yield func(addr, value uint64) bool) {
	const size = 24
	for _, s := range f.elf.Sections {
		if s.Type != elf.SHT_RELA || s.Flags&elf.SHF_ALLOC == 0 { //nolint:misspell // ELF spells it so.
			continue
		}
		for b := f.Bytes(s.Addr, s.Size); len(b) >= size; b = b[size:] {
			kind := le.Uint64(b[8:])
			relative := kind == uint64(elf.R_X86_64_RELATIVE) || kind == uint64(elf.R_AARCH64_RELATIVE)
			if relative && !yield(le.Uint64(b), le.Uint64(b[16:])) {
				return
			}
		}
	}
}

// pointerAt returns the pointer that the file holds at an address, or zero.
func (f *File) pointerAt(addr uint64) uint64 {
	b := f.Bytes(addr, uint64(f.PtrSize))
	if b == nil {
		return 0
	}
	if p := f.uintptr(b); p != 0 {
		return p
	}
	for at, value := range f.relocations {
		if at == addr {
			return value
		}
	}
	return 0
}

// moduleWord returns the i'th word of the runtime's moduledata.
func (f *File) moduleWord(i int) uint64 { return f.pointerAt(f.module + uint64(i*f.PtrSize)) }

// IsVariable reports whether n bytes at an address lie among the program's
// global variables.
func (f *File) IsVariable(addr, n uint64) bool {
	end := f.moduleWord(moduleEnoptrbss)
	return addr >= f.moduleWord(moduleNoptrdata) && addr < end && n <= end-addr
}
