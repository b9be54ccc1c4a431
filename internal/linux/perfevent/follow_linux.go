package perfevent

import "sync/atomic"

// Follow is like [Adopt] for a ring that its owner goes on reading. The follower
// sees every record from now on and frees no space, so it must call
// [Ring.CatchUp] before each round of reading. A wake-up reaches only one of
// the two, so only one may poll.
func Follow(fd, bytes, pid int) (*Ring, error) {
	r, err := Adopt(fd, bytes, pid)
	if err != nil {
		return nil, err
	}
	r.tail, r.next = new(uint32), atomic.LoadUint32(r.head)
	return r, nil
}

// CatchUp skips all unread records of a follower that is so far behind that the
// kernel may overwrite them.
func (r *Ring) CatchUp() {
	if head := atomic.LoadUint32(r.head); head-r.next > uint32(len(r.data)/2) {
		r.next = head
	}
}
