// Package unifiedlog finds the pauses in a JVM's log, as -Xlog:gc or -Xlog:gc* writes it from Java 9 on.
// Call [Read] with the log, and [Process.Events] on one of the JVMs in it.
package unifiedlog

import (
	"bytes"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"time"

	"leadfoot/internal/hotspot"
	"leadfoot/internal/text/textfile"
	"leadfoot/recording"
)

// maxLine leaves room for a program that logs whole documents beside the JVM.
const maxLine = 16 << 20

// A Log is what was found in one file.
type Log struct {
	// Processes are those with pauses, in order. There is at least one.
	Processes []*Process
	// Unreadable holds the lines that end a pause and gave no cycle. It keeps none of their text.
	Unreadable textfile.Skipped
	// Cut says that a compressed log ends early.
	Cut bool
}

// A Process is one JVM's part of a log.
type Process struct {
	FirstLine int
	// Version and Collector are empty, and MaxHeapBytes is zero, unless the log says.
	Version, Collector string
	MaxHeapBytes       int64
	// Started is when the JVM started, and is zero without dates.
	Started time.Time
	// FirstID is the JVM's number for the first collection in the log. It counts from zero.
	FirstID int64
	// Resolution is that of the log's times.
	Resolution time.Duration
	// Pauses and Concurrent count time from the JVM's start. The log gives only the length of concurrent
	// work, which is taken as the CPU time of one thread.
	Pauses     []recording.Cycle
	Concurrent []recording.Concurrent

	// origin is the JVM's start on the log's clock, and latest is the time of its latest line.
	origin, latest time.Duration
	lastID         int64
	lastText       string
	// hasPhases is set once it is known to be ZGC, whose concurrent phases each have a line.
	hasPhases bool
}

// number allows for a comma, which the JVM writes in some locales.
const number = `(\d{1,9}[.,]\d{1,9})`

var (
	// Others may have put text before the decorations, as a container's runtime does.
	linePattern = regexp.MustCompile(`((?:\[[^\[\]]{0,100}\])*) ?(GC\((\d{1,15})\) +)?` +
		`(?:([yYO]): )?\b(Pause |Concurrent |User=|Using |Version: |Heap Max Capacity: |Max Capacity: )(.*)`)
	lengthPattern = regexp.MustCompile(`(?:\d+[KMG]->(\d+[KMG])\((\d+[KMG])\))? ` + number + `ms\b`)
	cpuPattern    = regexp.MustCompile(`^` + number + `s Sys=` + number + `s`)
	wholeCycle    = regexp.MustCompile(`^(Mark |Undo )?Cycle\b`)
	version       = regexp.MustCompile(`^\d[\d.]{0,20}`)

	collectors = map[string]string{
		"Serial": hotspot.Serial, "Parallel": hotspot.Parallel, "G1": hotspot.G1, "The Z Garbage Collector": hotspot.Z,
		"Shenandoah": "Shenandoah",
	}
)

// A line is one of the JVM's that may matter.
type line struct {
	times
	// id is -1 for a line that is of no collection.
	id                     int64
	generation, word, rest string
}

func parseLine(text []byte) (l line, ok bool) {
	if !bytes.Contains(text, []byte("GC(")) && !bytes.Contains(text, []byte("] ")) {
		return l, false
	}
	m := linePattern.FindStringSubmatch(textfile.PlainSpaces(string(text[:min(len(text), 2048)])))
	if m == nil || m[1] == "" && m[2] == "" {
		return l, false
	}
	l = line{times: parseTimes(m[1]), id: -1, generation: m[4], word: m[5], rest: strings.TrimSpace(m[6])}
	if m[3] != "" {
		l.id, _ = strconv.ParseInt(m[3], 10, 64) // The pattern allows only what fits.
	}
	return l, true
}

// Read reads a whole log, which may be compressed.
func Read(r io.Reader) (*Log, error) {
	lines, err := textfile.Open(r, maxLine)
	if err != nil {
		return nil, err
	}
	var log Log
	var p *Process
	for text, ok := lines.Next(); ok; text, ok = lines.Next() {
		l, ok := parseLine(text)
		isStart := l.id < 0 && l.word == "Using " && collectors[l.rest] != ""
		switch {
		case !ok:
			continue
		case l.resolution == 0:
			if l.id >= 0 && l.word == "Pause " && lengthPattern.MatchString(l.rest) {
				log.Unreadable.Add(lines.Number, "")
			}
			continue
		// The lines of one JVM's threads can be a little out of order.
		case p == nil || len(p.Pauses) > 0 && (isStart || l.id >= 0 && l.clock < p.latest-time.Second):
			p = newProcess(l, lines.Number)
		}
		before := len(p.Pauses)
		if !p.take(l) {
			log.Unreadable.Add(lines.Number, "")
		}
		if before == 0 && len(p.Pauses) > 0 {
			log.Processes = append(log.Processes, p)
		}
	}
	switch log.Cut = lines.Cut; {
	case lines.Err() != nil:
		return nil, lines.Err()
	case len(log.Processes) > 0:
		return &log, nil
	case log.Unreadable.Count > 0:
		return nil, errors.New("its pauses have no times; start the JVM with -Xlog:gc*:file=gc.log:uptimenanos,time")
	}
	return nil, errors.New("it holds no pause of a JVM; start the JVM with -Xlog:gc*:file=gc.log, and give it " +
		"enough work to collect. ZGC needs the star. The older format of -XX:+PrintGCDetails in Java 8 is not read")
}

func newProcess(first line, number int) *Process {
	p := &Process{FirstLine: number, Resolution: first.resolution, origin: first.clock - first.uptime}
	if !first.date.IsZero() {
		p.Started = first.date.Add(-first.uptime)
	}
	return p
}

// take reports false for a line that ends a pause and cannot be right.
func (p *Process) take(l line) bool {
	if l.id < 0 {
		p.takeSetting(l)
		return true
	}
	p.latest = l.clock
	end := recording.Time(l.clock - p.origin)
	m := lengthPattern.FindStringSubmatch(l.rest)
	switch cpu := cpuPattern.FindStringSubmatch(l.rest); {
	case l.word == "User=" && cpu != nil && len(p.Pauses) > 0 && l.id == p.lastID:
		p.Pauses[len(p.Pauses)-1].CPU = new(decimal(cpu[1], time.Second) + decimal(cpu[2], time.Second))
	case m == nil:
	case l.word == "Pause ":
		return p.takePause(l, end, m)
	case l.word == "Concurrent " && (p.hasPhases || wholeCycle.MatchString(l.rest)):
		length := decimal(m[3], time.Millisecond)
		p.Concurrent = append(p.Concurrent, recording.Concurrent{Start: end.Add(-length), End: end, CPU: length})
	}
	return true
}

func (p *Process) takeSetting(l line) {
	switch {
	case l.word == "Using " && collectors[l.rest] != "":
		p.Collector = collectors[l.rest]
	case l.word == "Version: " && version.MatchString(l.rest):
		p.Version = "Java " + version.FindString(l.rest)
	case strings.HasSuffix(l.word, "Capacity: "):
		p.MaxHeapBytes = hotspot.ParseSize(l.rest)
	}
}

func (p *Process) takePause(l line, end recording.Time, figures []string) bool {
	length := decimal(figures[3], time.Millisecond)
	if end < 0 {
		return false
	}
	// A JVM that logs to two places that end in one file gives each line twice.
	text := l.generation + l.rest
	if l.id == p.lastID && text == p.lastText && end.Sub(p.Pauses[len(p.Pauses)-1].End) <= p.Resolution {
		return true
	}
	c := recording.Pause(l.kind(), max(0, end.Add(-length)), max(end, recording.Time(length)))
	if c.Kind == hotspot.Young || c.Kind == hotspot.Full {
		c.Forced = new(strings.Contains(l.rest, hotspot.ForcedCause))
	} else if !strings.HasPrefix(l.rest, "Remark") && !strings.HasPrefix(l.rest, "Cleanup") {
		p.hasPhases = true
	}
	if figures[1] != "" {
		c.After = &recording.HeapAfter{
			UsedBytes: hotspot.ParseSize(figures[1]), CapacityBytes: hotspot.ParseSize(figures[2]),
		}
	}
	if len(p.Pauses) == 0 {
		p.FirstID = l.id
	} else if last := p.Pauses[len(p.Pauses)-1]; l.id < p.lastID && last.Kind == hotspot.Full {
		// Serial can run a full collection within a young one that failed, and then times the two together.
		own := max(0, length-last.End.Sub(last.Start()))
		c.After = nil
		p.Pauses[len(p.Pauses)-1], c = moved(c, last.Start().Add(-own), own), last
	}
	p.Pauses, p.lastID, p.lastText = append(p.Pauses, c), l.id, text
	return true
}

func (l line) kind() string {
	switch first, _, _ := strings.Cut(l.rest, " "); {
	case l.generation == "y":
		return hotspot.Minor
	case l.generation != "":
		return hotspot.Major
	case first == "Young" || first == "Mixed" || first == "Initial":
		return hotspot.Young
	case first == "Full" || first == "Degenerated":
		return hotspot.Full
	}
	return hotspot.ConcurrentCycle
}

// moved returns the pause with another start and length.
func moved(c recording.Cycle, start recording.Time, length time.Duration) recording.Cycle {
	return c.Retimed(func(t recording.Time) recording.Time {
		if t == c.Start() {
			return start
		}
		return start.Add(length)
	})
}

// Events returns the cycles and the other events of a JVM that started at the given time. The rounded times of
// a log can make pauses overlap, so each keeps its length and waits for the one before.
func (p *Process) Events(start recording.Time) (cycles []recording.Cycle, others []recording.Event) {
	free := start
	for i, c := range p.Pauses {
		c = moved(c, max(free, start+c.Start()), c.End.Sub(c.Start()))
		// An error that is spread evenly has a deviation of its width over the root of twelve.
		c.Number, c.StartError, free = int64(i+1), p.Resolution*100/346, c.End
		cycles = append(cycles, c)
	}
	for _, c := range p.Concurrent {
		c.Start, c.End = start+c.Start, start+c.End
		others = append(others, c)
	}
	if p.Collector != "" {
		others = append(others, recording.Settings{At: start, Collector: p.Collector, MaxHeapBytes: p.MaxHeapBytes})
	}
	return cycles, others
}
