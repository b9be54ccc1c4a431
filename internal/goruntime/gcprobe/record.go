//go:build linux

// Package gcprobe has the kernel report what a Go program's collector does,
// through uprobes with BPF programs or through hardware watchpoints.
package gcprobe

import (
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"leadfoot/internal/goruntime/gcstate"
	"leadfoot/recording"
)

// A Record is what a BPF program reports. The programs fill it by offset.
type Record struct {
	// Snapshot is whole for CycleEnd. Every record has At and Cycles, and
	// CycleStart has Procs. Instants other than At are on the program's clock.
	gcstate.Snapshot
	// InitTime tells the program from its successor if it runs itself again.
	InitTime recording.Time
	// Thread is set for the edges of workers.
	Thread int32
	_      int32
	Kind   recording.EdgeKind
	_      [7]byte
}

const (
	recordSize = int(unsafe.Sizeof(Record{}))
	// ringBytes holds 1,600 records: a tenth of a second of a program that does
	// nothing but collect.
	ringBytes = 256 << 10
)

// A Ring is the reading end of a BPF ring buffer of records.
//
// cilium/ebpf's reader spins on a record that is still being written. At
// real-time priority that keeps the writer off the CPU, so this one does not.
type Ring struct {
	fd                 int
	consumer, producer []byte
}

// AdoptRing maps a ring buffer, such as that of [Uprobes.EdgesFD]. It takes
// over the descriptor, even if it fails. One process reads a ring.
func AdoptRing(fd int) (*Ring, error) {
	r := &Ring{fd: fd}
	page := os.Getpagesize()
	var err error
	if r.consumer, err = unix.Mmap(fd, 0, page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED); err == nil {
		// The kernel maps the data twice over, so that no record wraps.
		r.producer, err = unix.Mmap(fd, int64(page), page+2*ringBytes, unix.PROT_READ, unix.MAP_SHARED)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("mapping a BPF ring buffer: %w", err), r.Close())
	}
	return r, nil
}

// Next fills record with the oldest whole record, or returns false. It does not
// allocate.
func (r *Ring) Next(record *Record) bool {
	consumed := (*uintptr)(unsafe.Pointer(&r.consumer[0]))
	at := atomic.LoadUintptr(consumed)
	if at == atomic.LoadUintptr((*uintptr)(unsafe.Pointer(&r.producer[0]))) {
		return false
	}
	data := r.producer[len(r.consumer)+int(at%ringBytes):]
	if atomic.LoadUint32((*uint32)(unsafe.Pointer(&data[0])))&unix.BPF_RINGBUF_BUSY_BIT != 0 {
		return false
	}
	*record = *(*Record)(unsafe.Pointer(&data[unix.BPF_RINGBUF_HDR_SZ]))
	atomic.StoreUintptr(consumed, at+uintptr(unix.BPF_RINGBUF_HDR_SZ+recordSize))
	return true
}

// Close unmaps the ring and closes its descriptor.
func (r *Ring) Close() error {
	err := unix.Close(r.fd)
	for _, mapped := range [][]byte{r.consumer, r.producer} {
		if mapped != nil {
			err = errors.Join(err, unix.Munmap(mapped))
		}
	}
	return err
}
