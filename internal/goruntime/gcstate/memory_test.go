//go:build linux

package gcstate

import (
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

func TestNumberHoldsWhileACycleStarts(t *testing.T) {
	// A file stands in for the program's memory.
	fd, err := unix.Open(filepath.Join(t.TempDir(), "mem"), unix.O_RDWR|unix.O_CREAT|unix.O_CLOEXEC, 0o600)
	must(t, err)
	must(t, unix.Ftruncate(fd, 1024))
	l := Layout{Cycles: 8, Stamps: 24, MarkTimes: 512}
	l.Stores[0].Size = 8
	m := AdoptMemory(Process{Layout: l}, fd)
	defer func() { must(t, m.Close()) }()

	var s Snapshot
	for n := uint64(1); n <= 3; n++ {
		start := 100 * n
		// These are the runtime's stores, in its order.
		for i, store := range []struct{ addr, value uint64 }{
			{l.Stamps, start}, {l.Cycles, n}, {l.MarkTimes + 32, start},
			{l.Stamps + 8, start + 1}, {l.Stamps + 16, start + 2}, {l.Stamps + 24, start + 3},
		} {
			_, err := unix.Pwrite(fd, le.AppendUint64(nil, store.value), int64(store.addr))
			must(t, err)
			if must(t, m.Read(&s)); s.Number() != int64(n) {
				t.Errorf("after store %d of cycle %d the number is %d", i, n, s.Number())
			}
		}
	}
}
