package pauses

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/hotspot"
	"leadfoot/internal/hotspot/perfdata"
	"leadfoot/recording"
)

// mostKinds is how many kinds of pause a collector counts at most.
const mostKinds = 3

// A layout says where the counters are. It is plain data, and crosses to the governor's process.
type layout struct {
	// Offset and Bytes place the counters in what the descriptor reads.
	Offset int64
	Bytes  int
	// Kinds has an empty Name where the collector has no such pauses.
	Kinds [mostKinds]kindLayout
}

// A kindLayout has the counters of one kind of pause. The JVM adds one to Count, and then
// writes Entry. When the pause is over it writes Exit, and adds its length to Time. Entry and
// Exit count from the JVM's start.
type kindLayout struct {
	Name                     string
	Count, Entry, Exit, Time perfdata.Int
}

// A tally is what the counters say of one kind of pause.
type tally struct{ count, entry, exit int64 }

func (t tally) underWay() bool { return t.entry > t.exit }

// A snapshot is what they say of all kinds at one moment.
type snapshot [mostKinds]tally

// begun counts the pauses that have started.
func (s snapshot) begun() (n int64) {
	for _, t := range s {
		n += t.count
	}
	return n
}

func (s snapshot) underWay() bool { return slices.ContainsFunc(s[:], tally.underWay) }

// counters reads a JVM's counters without allocating. It does not map them, because a
// file that was cut short would then crash the reader.
type counters struct {
	layout
	fd int
	// file is the latest copy.
	file []byte
}

func newCounters(l layout, fd int) *counters {
	return &counters{layout: l, fd: fd, file: make([]byte, l.Bytes)}
}

// read copies the counters until two copies agree, since the JVM may be writing them.
func (c *counters) read() (s snapshot, err error) {
	const attempts = 8
	for attempt := range attempts {
		if n, err := unix.Pread(c.fd, c.file, c.Offset); err != nil {
			return s, err
		} else if n < len(c.file) {
			return s, io.ErrUnexpectedEOF
		}
		before := s
		for i, k := range c.Kinds {
			s[i] = tally{k.Count.In(c.file), k.Entry.In(c.file), k.Exit.In(c.file)}
		}
		if attempt > 0 && s == before {
			break
		}
	}
	return s, nil
}

// A jvm is what is learnt once from the counters.
type jvm struct {
	*counters
	table perfdata.Table
	// address is where the counters lie in the JVM's memory.
	address   uint64
	collector string
	// used, capacities and limits have a counter for each part of the heap.
	used, capacities, limits []perfdata.Int
}

// ErrNoCounters says that a JVM keeps no counters that can be read.
var ErrNoCounters = errors.New("this JVM keeps no file of counters, so its collections cannot be seen. " +
	"Start it without -XX:-UsePerfData and -XX:+PerfDisableSharedMem, and with a /tmp that it may write to. " +
	"Or " + byLog)

// ErrOtherCollector says that a JVM has a collector such as Shenandoah or Epsilon.
var ErrOtherCollector = errors.New("the counters of this JVM's collector do not show its pauses. Leadfoot " +
	"measures Serial, Parallel, G1 and ZGC. Choose one with an option such as -XX:+UseG1GC, or " + byLog)

const byLog = `start the JVM with -Xlog:gc*:file=gc.log and read that file with "leadfoot import"`

// openJVM finds the counters of a JVM that is set up. The caller closes their descriptor.
func openJVM(pid int) (*jvm, error) {
	m, found := findCounters(pid)
	if !found {
		return nil, ErrNoCounters
	}
	fd, offset, err := m.open(pid)
	if err != nil {
		return nil, fmt.Errorf("opening the counters of process %d: %w; use sudo", pid, err)
	}
	j := &jvm{counters: newCounters(layout{Offset: offset, Bytes: int(m.end - m.start)}, fd), address: m.start}
	if _, err = j.read(); err == nil {
		j.table, err = perfdata.Parse(j.file)
	}
	if err != nil {
		err = fmt.Errorf("reading the JVM's counters in %s: %w; start the JVM again", m.path, err)
	} else {
		err = j.learn()
	}
	if err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	return j, nil
}

var heapCounter = regexp.MustCompile(`^sun\.gc\.generation\.\d\.(space\.\d\.used|capacity|maxCapacity)$`)

func (j *jvm) learn() error {
	j.Bytes, j.file = j.table.Bytes, j.file[:j.table.Bytes]
	names := [mostKinds]string{hotspot.Young, hotspot.Full, hotspot.ConcurrentCycle}
	switch j.collector = j.findCollector(); {
	case j.collector == "":
		return ErrOtherCollector
	case j.collector == hotspot.Z && j.text("sun.gc.collector.0.name") != "":
		names = [mostKinds]string{0: hotspot.Minor, 2: hotspot.Major}
	}
	for i, name := range names {
		prefix, ints := fmt.Sprintf("sun.gc.collector.%d.", i), j.table.Ints
		k := kindLayout{
			name, ints[prefix+"invocations"], ints[prefix+"lastEntryTime"], ints[prefix+"lastExitTime"],
			ints[prefix+"time"],
		}
		if k.Name != "" && k.Count != 0 && k.Entry != 0 && k.Exit != 0 {
			j.Kinds[i] = k
		}
	}
	for name, at := range j.table.Ints {
		switch {
		case !heapCounter.MatchString(name):
		case strings.HasSuffix(name, ".used"):
			j.used = append(j.used, at)
		case strings.HasSuffix(name, ".capacity"):
			j.capacities = append(j.capacities, at)
		default:
			j.limits = append(j.limits, at)
		}
	}
	return nil
}

func (j *jvm) text(name string) string { return string(j.table.Texts[name].In(j.file)) }

// findCollector returns "" for any other than the four. Shenandoah's counters, for one,
// time whole cycles as if they were pauses.
func (j *jvm) findCollector() string {
	if strings.HasPrefix(j.text("sun.gc.collector.2.name"), "Z") {
		return hotspot.Z
	}
	return map[string]string{
		"Copy:MSC": hotspot.Serial, "ParScav:MSC": hotspot.Parallel, "GarbageFirst": hotspot.G1,
	}[j.text("sun.gc.policy.name")]
}

// version does not use the system property, which the JVM adds only when its start is complete.
func (j *jvm) version() string {
	v := uint32(j.table.Ints["sun.rt.jvmVersion"].In(j.file))
	feature, interim, update := v>>24, uint8(v>>16), uint8(v>>8)
	if feature == 0 || interim != 0 { // Before Java 9 it is the number of HotSpot itself.
		return "Java"
	}
	return fmt.Sprintf("Java %d.0.%d", feature, update)
}

func (j *jvm) sum(parts []perfdata.Int) (bytes int64) {
	for _, part := range parts {
		bytes += part.In(j.file)
	}
	return bytes
}

// paused is the length of all pauses that have ended.
func (j *jvm) paused() (all time.Duration) {
	for _, k := range j.Kinds {
		all += time.Duration(k.Time.In(j.file))
	}
	return all
}

func (j *jvm) heap() *recording.HeapAfter {
	return &recording.HeapAfter{UsedBytes: j.sum(j.used), CapacityBytes: j.sum(j.capacities)}
}

// forced reports whether the program asked for the latest collection.
func (j *jvm) forced() bool {
	cause := j.text("sun.gc.cause")
	if cause == "No GC" {
		cause = j.text("sun.gc.lastCause")
	}
	return cause == hotspot.ForcedCause
}

var heapOption = regexp.MustCompile(`-Xmx(\w+)`)

// maxHeap returns the heap's limit. The JVM rounds it up, so a size among the given texts
// that explains it is taken in its place.
func (j *jvm) maxHeap(texts []string) int64 {
	limit := j.sum(j.limits)
	if sharesHeap := j.collector == hotspot.G1 || j.collector == hotspot.Z; sharesHeap && len(j.limits) > 0 {
		limit /= int64(len(j.limits)) // Each generation may take all of it.
	}
	const coarsestRounding = 32 << 20
	var nearest int64
	for _, m := range heapOption.FindAllStringSubmatch(strings.Join(texts, " "), -1) {
		if asked := hotspot.ParseSize(m[1]); asked <= limit && limit-asked <= coarsestRounding {
			nearest = max(nearest, asked)
		}
	}
	if nearest != 0 {
		return nearest
	}
	return limit
}
