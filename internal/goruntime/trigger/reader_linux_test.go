package trigger

import (
	"errors"
	"testing"

	"golang.org/x/sys/unix"
)

// The watch source has a ring for each CPU, and all may be ready at once.
func TestNoEventHidesBehindManyRings(t *testing.T) {
	r := &Reader{timer: -1}
	if err := r.openEpoll(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Close() }) // Nothing was written.
	listenToReady := func(from int32) {
		fd, err := unix.Eventfd(1, unix.EFD_CLOEXEC)
		if err := errors.Join(err, r.listen(fd, from)); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = unix.Close(fd) }) // It was only polled.
	}
	for range 256 {
		listenToReady(fromFeed)
	}
	listenToReady(fromTimer)
	listenToReady(fromCaller)

	if woken, timedOut := r.ready(); !woken || !timedOut {
		t.Errorf("woken: %v, timed out: %v; want both", woken, timedOut)
	}
	if woken, timedOut := r.ready(); !woken || timedOut {
		t.Errorf("again woken: %v, timed out: %v; want only the caller's descriptor to stay ready", woken, timedOut)
	}
}
