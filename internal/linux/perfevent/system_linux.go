package perfevent

import (
	"encoding/binary"
	"errors"
	"sync/atomic"
)

// everyProcess is perf_event_open's pid for all that runs on a CPU.
const everyProcess = -1

// OpenSystem starts the events on every CPU that is online, whatever runs
// there, which needs privileges. The caller reads the rings with
// [Ring.NextOfAny] and closes the set.
func OpenSystem(spec Spec) (*Set, error) {
	cpus, err := onlineCPUs()
	if err != nil {
		return nil, err
	}
	s := &Set{pid: everyProcess}
	if err := s.open(spec, []int{everyProcess}, cpus); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// NextOfAny is [Ring.Next] for samples of whichever process.
func (r *Ring) NextOfAny() (Record, bool) {
	if atomic.LoadUint32(r.head) == r.next {
		atomic.StoreUint32(r.tail, r.next)
		return Record{}, false
	}
	const pidAt = headerSize + 8 // After the IP.
	r.pid = int32(binary.LittleEndian.Uint32(r.data[(r.next+pidAt)&uint32(len(r.data)-1):]))
	return r.Next()
}
