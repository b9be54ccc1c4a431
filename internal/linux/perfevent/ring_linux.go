package perfevent

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"

	"leadfoot/recording"
)

// A Record is one entry of a ring.
type Record struct {
	// Type is a PERF_RECORD_ constant, and Misc holds PERF_RECORD_MISC_ flags.
	Type uint32
	Misc uint16
	// Thread, of the process PID, was running when the record was written.
	PID, Thread int32
	Time        recording.Time
	// IP is zero except in a sample.
	IP uint64
	// Data is the rest of the record. It is valid until the next call of Next.
	Data []byte
}

// A Ring holds one CPU's records, oldest first. One goroutine reads it.
type Ring struct {
	CPU int

	fd     int
	pid    int32
	family bool
	mapped []byte
	data   []byte
	// head and tail are the low halves of the kernel's 64-bit positions. That
	// is enough, since it uses them modulo the ring's size, and 32-bit ARM
	// cannot share a 64-bit word with the kernel atomically.
	head, tail *uint32
	next       uint32
	wrapped    []byte
	lost       uint64
}

// The sizes of a record's header, of the start of a sample (IP, process and
// thread, time), and of the end of any other record (the same without the IP).
const (
	headerSize  = 8
	sampleSize  = 24
	trailerSize = 16
)

// mapRing takes ownership of fd if it succeeds.
func mapRing(fd, wantBytes int) (*Ring, error) {
	page := os.Getpagesize()
	size := page
	for size < wantBytes {
		size *= 2
	}
	for {
		mapped, err := unix.Mmap(fd, 0, page+size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
		switch {
		case err == nil:
			return newRing(fd, mapped, page), nil
		case !errors.Is(err, unix.EPERM):
			return nil, err
		case size == page:
			return nil, fmt.Errorf("%w: this user has locked too much memory; "+
				`raise kernel.perf_event_mlock_kb or "ulimit -l"`, err)
		}
		size /= 2
	}
}

func newRing(fd int, mapped []byte, page int) *Ring {
	control := (*unix.PerfEventMmapPage)(unsafe.Pointer(&mapped[0]))
	const largestRecord = 1 << 16
	r := &Ring{
		fd: fd, mapped: mapped, data: mapped[page:],
		head:    (*uint32)(unsafe.Pointer(&control.Data_head)),
		tail:    (*uint32)(unsafe.Pointer(&control.Data_tail)),
		wrapped: make([]byte, min(largestRecord, len(mapped)-page)),
	}
	r.next = atomic.LoadUint32(r.tail)
	return r
}

// Adopt maps a ring that another process opened on the process pid, from its
// [Ring.FD] and [Ring.Bytes]. Only one of the two may read it. On success the
// ring owns fd; its CPU is not set.
func Adopt(fd, bytes, pid int) (*Ring, error) {
	r, err := mapRing(fd, bytes)
	if err != nil {
		return nil, fmt.Errorf("mapping a perf ring: %w", err)
	}
	r.pid = int32(pid)
	return r, nil
}

// FD returns the descriptor to poll. It is readable once for each wake-up that
// the events ask for, and hangs up when the process has ended.
func (r *Ring) FD() int { return r.fd }

// Bytes returns the size of the ring.
func (r *Ring) Bytes() int { return len(r.data) }

// Next returns the oldest unread record, or false when there is none, and gives
// the space of the previous one back. It does not allocate. A PERF_RECORD_LOST
// is counted and also returned, since it says where the gap is.
func (r *Ring) Next() (Record, bool) {
	for {
		atomic.StoreUint32(r.tail, r.next)
		if atomic.LoadUint32(r.head) == r.next {
			return Record{}, false
		}
		// Records are aligned to 8 bytes, so a header never wraps.
		raw := r.data[r.next&uint32(len(r.data)-1):]
		size := int(binary.LittleEndian.Uint16(raw[6:]))
		if size > len(raw) {
			n := copy(r.wrapped, raw)
			copy(r.wrapped[n:size], r.data)
			raw = r.wrapped
		}
		r.next += uint32(size)
		record := parse(raw[:size])
		if record.Type == unix.PERF_RECORD_LOST {
			r.lost += binary.LittleEndian.Uint64(record.Data[8:])
			return record, true
		}
		if record.PID == r.pid || r.family {
			return record, true
		}
	}
}

func parse(raw []byte) (r Record) {
	le := binary.LittleEndian
	r.Type, r.Misc = le.Uint32(raw), le.Uint16(raw[4:])
	body := raw[headerSize:]
	var id []byte
	if r.Type == unix.PERF_RECORD_SAMPLE {
		r.IP, id, r.Data = le.Uint64(body), body[8:], body[sampleSize:]
	} else {
		r.Data, id = body[:len(body)-trailerSize], body[len(body)-trailerSize:]
	}
	if r.Type == unix.PERF_RECORD_EXIT {
		// The trailer of a thread that the kernel has already unhashed says -1.
		r.PID, r.Thread = int32(le.Uint32(body)), int32(le.Uint32(body[8:]))
	} else {
		r.PID, r.Thread = int32(le.Uint32(id)), int32(le.Uint32(id[4:]))
	}
	r.Time = recording.Time(le.Uint64(id[8:]))
	return r
}

// Close releases the ring. A [Set] closes its own.
func (r *Ring) Close() error {
	return errors.Join(unix.Munmap(r.mapped), unix.Close(r.fd))
}
