package stacks

import (
	"encoding/binary"
	"math"

	"leadfoot/internal/goruntime/gcstate"
	"leadfoot/recording"
)

// An allocationTally divides the bytes that the runtime has counted in each size class among
// the stacks that were sampled in that class. So the samples decide only between code that
// allocates objects of the same size, and the totals are exact.
type allocationTally struct {
	sink recording.Sink
	// counted is the runtime's latest count, and written how much of it is recorded.
	counted, written gcstate.Allocated
	sampled          [gcstate.SizeClasses]map[string]*sampledStack
	key              []byte
}

// A sampledStack sums the hits with one stack and one size of span.
type sampledStack struct {
	recording.Allocation
	size float64
	// estimate is the bytes that its samples stand for, before the count corrects them.
	estimate float64
}

// add takes a hit that stands for so many passes through the slow path.
func (t *allocationTally) add(h hit, passes float64) {
	class := h.class
	t.key = binary.AppendVarint(t.key[:0], h.bytes)
	for _, id := range h.stack {
		t.key = binary.AppendUvarint(t.key, uint64(id))
	}
	if t.sampled[class] == nil {
		t.sampled[class] = map[string]*sampledStack{}
	}
	s := t.sampled[class][string(t.key)]
	if s == nil {
		s = &sampledStack{Allocation: recording.Allocation{Stack: h.stack}, size: float64(h.bytes)}
		t.sampled[class][string(t.key)] = s
	}
	s.Samples, s.estimate = s.Samples+1, s.estimate+passes*s.size
}

// write records the classes from first up to last. A class whose samples do not explain its
// count yet keeps both for the next time, unless it has samples and this write is forced.
func (t *allocationTally) write(first, last int, forced bool) {
	var batch recording.Allocations
	for class := first; class < last; class++ {
		bytes := float64(t.counted.Bytes[class] - t.written.Bytes[class])
		if bytes == 0 || len(t.sampled[class]) == 0 {
			continue
		}
		if class == 0 {
			objects := max(1, t.counted.LargeObjects-t.written.LargeObjects)
			if !fitMeanSize(t.sampled[0], bytes/float64(objects)) && !forced {
				continue
			}
			t.written.LargeObjects = t.counted.LargeObjects
		}
		var estimate float64
		for _, s := range t.sampled[class] {
			estimate += s.estimate
		}
		batch = t.appendClass(batch, class, bytes/estimate)
		t.written.Bytes[class] = t.counted.Bytes[class]
	}
	t.send(batch)
}

// fitMeanSize shifts weight between the bigger and the smaller of the large objects, until
// their mean size is the one that the runtime counted. Without that, a few very big objects
// among many others would be left to chance. It changes nothing, and returns false, if some
// size must still be missing from the samples.
func fitMeanSize(sampled map[string]*sampledStack, mean float64) bool {
	// Each estimate is multiplied by a power of its size. The mean rises with that power.
	excess := func(power float64) float64 {
		var bytes, objects float64
		for _, s := range sampled {
			weight := s.estimate * math.Pow(s.size, power)
			bytes, objects = bytes+weight, objects+weight/s.size
		}
		return bytes/objects/mean - 1
	}
	const tolerance, steps = 0.002, 16
	low, high, power := -1.0, 1.0, 0.0
	if excess(low) > tolerance || excess(high) < -tolerance {
		return false
	}
	for range steps {
		if e := excess(power); e > tolerance {
			high = power
		} else if e < -tolerance {
			low = power
		} else {
			break
		}
		power = (low + high) / 2
	}
	for _, s := range sampled {
		s.estimate *= math.Pow(s.size, power)
	}
	return true
}

// finish is the last write for which there is a count.
func (t *allocationTally) finish(first, last int) {
	t.write(first, last, true)
	var unsampled int64
	for class := first; class < last; class++ {
		unsampled += t.counted.Bytes[class] - t.written.Bytes[class]
		t.sampled[class] = nil
	}
	if unsampled > 0 {
		t.send(recording.Allocations{{Bytes: unsampled}})
	}
}

// writeUncounted records the samples of the program's last moments by their own estimate.
func (t *allocationTally) writeUncounted() {
	var batch recording.Allocations
	for class := range t.sampled {
		batch = t.appendClass(batch, class, 1)
	}
	t.send(batch)
}

func (t *allocationTally) appendClass(batch recording.Allocations, class int, scale float64) recording.Allocations {
	for _, s := range t.sampled[class] {
		s.Bytes = int64(math.Round(s.estimate * scale))
		batch = append(batch, s.Allocation)
	}
	clear(t.sampled[class])
	return batch
}

func (t *allocationTally) send(batch recording.Allocations) {
	if len(batch) > 0 {
		t.sink.Write(batch)
	}
}
