package recording

// An Event is something that a recording can hold. The types of this package
// are its only implementations, and are passed by value.
type Event interface {
	kind() kind
}

// A Sink receives events. Write may be called from several goroutines, does
// not wait for storage, and keeps no reference to the event's slices, so an
// observer may reuse its buffers.
type Sink interface {
	Write(Event)
}

// SinkFunc adapts a function to a [Sink].
type SinkFunc func(Event)

// Write calls f.
func (f SinkFunc) Write(e Event) { f(e) }

// A kind numbers an event type in the file. Numbers are never reused. Each is
// declared beside its type, in these ranges:
//
//	 1-15  the run           16-31  collections    32-47  power
//	48-63  CPU use           64-79  frequency      80-95  stacks
//	96-111 metrics          112-127 board health  128-143 imports
//	144-159 experiments
type kind uint16
