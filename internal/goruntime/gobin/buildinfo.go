//go:build linux

package gobin

import (
	"bytes"
	"debug/buildinfo"
	"debug/elf"
	"io"
)

// readBuildInfo sets the release and the architecture that the linker noted.
func (f *File) readBuildInfo() error {
	build, err := buildinfo.Read(f.withLoadedSegmentsOnly())
	if err != nil {
		return ErrNotGo
	}
	f.GoVersion, f.Arch = build.GoVersion, f.elf.Machine.String()
	for _, s := range build.Settings {
		if s.Key == "GOARCH" {
			f.Arch = s.Value
		}
	}
	return nil
}

// withLoadedSegmentsOnly returns the file with no program headers but those of segments
// that are loaded and not empty. debug/buildinfo reads through the first header that seems
// to hold an address, and to it an empty segment at address zero holds every address. Go's
// linker puts those last, but tools that edit a program, as conda's do, put them first.
func (f *File) withLoadedSegmentsOnly() io.ReaderAt {
	order := f.elf.ByteOrder
	// The ELF header gives the place of the program headers, the size of one, and their number.
	table, sizeAt := uint64(order.Uint32(f.image[28:])), 42
	if f.elf.Class == elf.ELFCLASS64 {
		table, sizeAt = order.Uint64(f.image[32:]), 54
	}
	size := uint64(order.Uint16(f.image[sizeAt:]))
	var kept []byte
	count := make([]byte, 2)
	for i, p := range f.elf.Progs {
		if p.Type == elf.PT_LOAD && p.Filesz > 0 {
			kept = append(kept, f.image[table+uint64(i)*size:][:size]...)
			order.PutUint16(count, order.Uint16(count)+1)
		}
	}
	return patched{patched{bytes.NewReader(f.image), int64(table), kept}, int64(sizeAt + 2), count}
}

// A patched file reads as its base does, but for some bytes.
type patched struct {
	base  io.ReaderAt
	at    int64
	bytes []byte
}

func (p patched) ReadAt(b []byte, offset int64) (int, error) {
	n, err := p.base.ReadAt(b, offset)
	if from, to := max(offset, p.at), min(offset+int64(n), p.at+int64(len(p.bytes))); from < to {
		copy(b[from-offset:to-offset], p.bytes[from-p.at:])
	}
	return n, err
}
