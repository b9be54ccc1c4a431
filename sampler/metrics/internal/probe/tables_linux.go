package probe

import (
	"encoding/binary"
	"errors"
	"slices"

	"github.com/cilium/ebpf"

	"leadfoot/internal/linux/uprobe"
	"leadfoot/recording"
	"leadfoot/sampler/metrics/internal/mdl"
	"leadfoot/sampler/metrics/internal/probeplan"
)

const (
	// MaxSlots bounds the timers and flags that are on at one time in an instance.
	MaxSlots = 32768
	// maxThreads is the Go runtime's own limit.
	maxThreads = 10000
)

// tables are an instance's maps. slots and threads are nil unless needed.
type tables struct {
	// running is zero until every probe is in, and again before the first comes
	// out, so that a metric starts and ends at one instant everywhere.
	running        *ebpf.Map
	totals         *ebpf.Map
	slots, threads *ebpf.Map
	words          []int64
}

// newTables returns tables that the caller closes, even after an error.
func newTables(in *probeplan.Instance) (_ *tables, err error) {
	t := &tables{words: make([]int64, wordCounters+in.Counters)}
	create := func(kind ebpf.MapType, keySize, valueSize int, entries uint32) (m *ebpf.Map) {
		if err == nil {
			m, err = ebpf.NewMap(&ebpf.MapSpec{
				Name: uprobe.Name, Type: kind, MaxEntries: entries,
				KeySize: uint32(keySize), ValueSize: uint32(valueSize),
			})
		}
		return m
	}
	t.running, t.totals = create(ebpf.Array, 4, 4, 1), create(ebpf.Array, 4, binary.Size(t.words), 1)
	marksCall := func(p probeplan.Point) bool {
		return slices.ContainsFunc(p.Steps, func(s probeplan.Step) bool { return s.Op == probeplan.MarkCall })
	}
	if len(in.Slots) > 0 || slices.ContainsFunc(in.Points, marksCall) {
		t.slots = create(ebpf.Hash, binary.Size(slotKey{}), binary.Size(slotState{}), MaxSlots)
	}
	if in.Kind == mdl.ProcessTimer || in.Kind == mdl.EnergyTimer {
		t.threads = create(ebpf.LRUHash, 8, binary.Size(threadState{}), maxThreads)
	}
	return t, err
}

func (t *tables) close() error {
	return errors.Join(t.running.Close(), t.totals.Close(), t.slots.Close(), t.threads.Close())
}

// Totals are what an instance has accumulated.
type Totals struct {
	// Value is the metric's counter, or its timer in nanoseconds.
	Value int64
	// Emulated and Stepped count hits of the two kinds of point.
	Emulated, Stepped int64
	// Dropped counts the timers and flags that were not turned on, for MaxSlots.
	Dropped int64
}

func (t *tables) read() (Totals, error) {
	err := t.totals.Lookup(uint32(0), t.words)
	return Totals{t.words[wordCounters], t.words[wordEmulated], t.words[wordStepped], t.words[wordDropped]}, err
}

// unfinished returns the time so far of the wall timers that are still on. A
// timer is always an instance's first slot.
func (t *tables) unfinished(now recording.Time) (sum int64, err error) {
	var key slotKey
	var state slotState
	entries := t.slots.Iterate()
	for entries.Next(&key, &state) {
		if key.Slot == 0 {
			sum += max(0, int64(now)-int64(state.Start))
		}
	}
	return sum, entries.Err()
}
