package stacks

import (
	"sync/atomic"

	"leadfoot/internal/goruntime/gobin"
	"leadfoot/recording"
)

// Names for what has no Go function.
const (
	inKernel = "[kernel]"
	notGo    = "[not Go]"
	tooDeep  = "[too deep]"
)

// lastID is shared because a program that replaces itself gets a second
// observer on the same recording.
var lastID atomic.Uint32

// locations writes each place in the code to the recording once.
type locations struct {
	symbols gobin.Symbolizer
	bias    uint64
	sink    recording.Sink
	byPC    map[uint64]location
	byName  map[string]uint32
}

type location struct {
	id uint32
	// stackUsed is the size of the function's frame there; -1 outside Go code.
	stackUsed int32
}

func newLocations(symbols gobin.Symbolizer, bias uint64, sink recording.Sink) *locations {
	return &locations{symbols, bias, sink, map[uint64]location{}, map[string]uint32{}}
}

func (l *locations) at(pc uint64) location {
	loc, known := l.byPC[pc]
	if known {
		return loc
	}
	frames := l.symbols.Frames(pc - l.bias)
	if frames == nil {
		// These are not remembered: C code without frame pointers yields no end
		// of false addresses.
		return location{l.named(notGo), -1}
	}
	loc = location{l.write(frames), int32(l.symbols.StackUsed(pc - l.bias))}
	l.byPC[pc] = loc
	return loc
}

func (l *locations) named(name string) uint32 {
	if l.byName[name] == 0 {
		l.byName[name] = l.write([]recording.Frame{{Function: name}})
	}
	return l.byName[name]
}

func (l *locations) write(frames []recording.Frame) uint32 {
	id := lastID.Add(1)
	l.sink.Write(recording.Location{ID: id, Frames: frames})
	return id
}
