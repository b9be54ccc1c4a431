//go:build linux

// Package gobin reads a Go executable without its symbol table or DWARF, which
// stripped programs and those made by "go run" lack. It relies on what the
// runtime itself needs: the function table and the module data.
//
// Addresses are link-time addresses. Add [File.Bias] for those of a process.
package gobin

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

// ErrNotGo says that a file is not a Go executable.
var ErrNotGo = errors.New("not a Go program")

// A LayoutError says that a Go executable is laid out in a way that this
// package does not know.
type LayoutError struct {
	GoVersion, Arch string
	Reason          string
}

func (e *LayoutError) Error() string {
	return fmt.Sprintf("cannot read this %s program for %s: %s", e.GoVersion, e.Arch, e.Reason)
}

// A File is an open Go executable. It is mapped, not read, so only the pages
// that are looked at cost memory. Its methods may be called concurrently.
type File struct {
	// GoVersion is the release that built it, such as "go1.26.1".
	GoVersion string
	// Arch is "amd64", "arm64" or "arm".
	Arch string
	// PtrSize is 4 or 8.
	PtrSize int
	// Text is the address that function offsets count from. With external
	// linking it is not the start of the .text section.
	Text uint64

	identity Identity
	file     *os.File
	image    []byte
	elf      *elf.File
	pcln     pclntab
	// module is the address of runtime.firstmoduledata; see moduleWord.
	module uint64
	// gofunc gives the address that the offsets of inline trees count from.
	gofunc func() (uint64, error)
}

// All three architectures are little-endian.
var le = binary.LittleEndian

// OpenProcess opens the executable that a process is running, even if it has
// been replaced on disk or lies in another mount namespace.
func OpenProcess(pid int) (*File, error) { return Open(fmt.Sprintf("/proc/%d/exe", pid)) }

// Open opens an executable built by Go 1.19 or later. The error wraps
// [ErrNotGo] or is a [*LayoutError] unless the file could not be read at all.
func Open(path string) (*File, error) {
	f, err := openGo(path)
	if err != nil {
		return nil, err
	}
	if err := f.load(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// IsGo reports whether a file is a Go executable, of any release and for any processor.
func IsGo(path string) bool {
	f, err := openGo(path)
	return err == nil && f.Close() == nil
}

// openGo maps a file and reads only which Go built it.
func openGo(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &File{file: file}
	if err := f.identify(); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func (f *File) identify() error {
	var info unix.Stat_t
	err := unix.Fstat(int(f.file.Fd()), &info)
	if err != nil {
		return err
	}
	if info.Mode&unix.S_IFMT != unix.S_IFREG || info.Size == 0 {
		return ErrNotGo
	}
	f.identity = Identity{info.Dev, info.Ino, info.Ctim}
	if f.image, err = unix.Mmap(int(f.file.Fd()), 0, int(info.Size), unix.PROT_READ, unix.MAP_SHARED); err != nil {
		return fmt.Errorf("mapping %s: %w", f.file.Name(), err)
	}
	if f.elf, err = elf.NewFile(bytes.NewReader(f.image)); err != nil {
		return ErrNotGo
	}
	return f.readBuildInfo()
}

func (f *File) load() error {
	switch f.elf.Machine {
	case elf.EM_X86_64:
		f.Arch, f.PtrSize = "amd64", 8
	case elf.EM_AARCH64:
		f.Arch, f.PtrSize = "arm64", 8
	case elf.EM_ARM:
		f.Arch, f.PtrSize = "arm", 4
	default:
		return f.unknown("only amd64, arm64 and arm code can be decoded")
	}
	f.gofunc = sync.OnceValues(f.findGofunc)
	return f.findTables()
}

func (f *File) unknown(reason string) error {
	return &LayoutError{GoVersion: f.GoVersion, Arch: f.Arch, Reason: reason}
}

// Close releases the file. Slices that it returned become invalid; strings
// stay valid.
func (f *File) Close() error {
	var err error
	if f.image != nil {
		err = unix.Munmap(f.image)
		f.image, f.pcln = nil, pclntab{}
	}
	return errors.Join(err, f.file.Close())
}

// Path names this very file for as long as it is open, whatever has happened
// to its name. Uprobes are attached to it.
func (f *File) Path() string { return fmt.Sprintf("/proc/self/fd/%d", f.file.Fd()) }

// RunBy reports whether the process is running this file.
func (f *File) RunBy(pid int) (bool, error) {
	theirs, err := os.Stat(fmt.Sprintf("/proc/%d/exe", pid))
	if err != nil {
		return false, err
	}
	ours, err := f.file.Stat()
	return err == nil && os.SameFile(ours, theirs), err
}

// Digest tells this build from any other. It is a hash of the build ID that the go
// command derives from the content, or else of the whole file, which takes longer.
func (f *File) Digest() string {
	if note := f.elf.Section(".note.go.buildid"); note != nil {
		// A builder may put a fixed word there. The go command's has four parts.
		if text, _ := note.Data(); bytes.Count(text, []byte("/")) >= 3 {
			return fmt.Sprintf("%x", sha256.Sum256(text))
		}
	}
	hash := sha256.New()
	_, _ = io.Copy(hash, io.NewSectionReader(f.file, 0, int64(len(f.image)))) // The kernel could run it, so it reads.
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// An Identity differs between any two files, and after a file has changed.
type Identity struct {
	device, inode uint64
	changed       unix.Timespec
}

// Identity returns that of the file as it was opened.
func (f *File) Identity() Identity { return f.identity }

// segment returns the part of the file that a program header describes.
func (f *File) segment(p *elf.Prog) []byte {
	if size := uint64(len(f.image)); p.Off > size || p.Filesz > size-p.Off {
		return nil
	}
	return f.image[p.Off : p.Off+p.Filesz]
}

func (f *File) segmentOf(addr uint64) *elf.Prog {
	for _, p := range f.elf.Progs {
		if p.Type == elf.PT_LOAD && addr >= p.Vaddr && addr-p.Vaddr < uint64(len(f.segment(p))) {
			return p
		}
	}
	return nil
}

// from returns the file's bytes from an address to the end of its segment, or
// nil if the file holds none for that address.
func (f *File) from(addr uint64) []byte {
	p := f.segmentOf(addr)
	if p == nil {
		return nil
	}
	return f.segment(p)[addr-p.Vaddr:]
}

// Bytes returns n bytes of code or data, which must not be written, or nil if
// the file does not hold them.
func (f *File) Bytes(addr, n uint64) []byte {
	b := f.from(addr)
	if uint64(len(b)) < n {
		return nil
	}
	return b[:n]
}

// Offset returns the position of an address in the file.
func (f *File) Offset(addr uint64) (uint64, bool) {
	p := f.segmentOf(addr)
	if p == nil {
		return 0, false
	}
	return addr - p.Vaddr + p.Off, true
}

// Bias returns what to add to an address to get the same place in a process
// that runs this file. It is zero unless the file is position-independent.
func (f *File) Bias(pid int) (uint64, error) {
	if f.elf.Type != elf.ET_DYN {
		return 0, nil
	}
	auxv, err := os.ReadFile(fmt.Sprintf("/proc/%d/auxv", pid))
	if err != nil {
		return 0, err
	}
	const atEntry = 9
	for ; len(auxv) >= 2*f.PtrSize; auxv = auxv[2*f.PtrSize:] {
		if f.uintptr(auxv) == atEntry {
			return f.uintptr(auxv[f.PtrSize:]) - f.elf.Entry, nil
		}
	}
	return 0, fmt.Errorf("process %d has no entry point: %w", pid, unix.ESRCH)
}

func (f *File) uintptr(b []byte) uint64 {
	if f.PtrSize == 4 {
		return uint64(le.Uint32(b))
	}
	return le.Uint64(b)
}
