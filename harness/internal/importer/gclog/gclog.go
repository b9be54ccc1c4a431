// Package gclog finds the collections in a saved log, among whatever else it
// holds, and sorts them into the processes that printed them.
package gclog

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"leadfoot/internal/goruntime/gctrace"
	"leadfoot/internal/text/textfile"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// maxLine leaves room for a program that logs whole documents.
const maxLine = 16 << 20

// A Log is what was found in one file.
type Log struct {
	// Processes are in the order of their first lines. There is at least one.
	Processes []*Process
	// Mended counts the lines that were put together from pieces.
	Mended int
	// Unreadable holds the lines that look like gctrace and gave no cycle.
	// It keeps none of their text, which the program wrote and which may hold secrets.
	Unreadable textfile.Skipped
	Warnings   []recording.Warning
}

// An entry is a collection with what the log says about it.
type entry struct {
	gctrace.Line
	envelope
	mended, numberAtBreak bool
	// logged is the latest time on the log's timeline at which the line was written, if isLogged.
	logged   time.Duration
	isLogged bool
	// marks counts the stamped lines of its source so far.
	marks int
}

type reader struct {
	log      Log
	entries  []entry
	timeline timeline
	tail     tail
	pending  map[string]*fragment // by source
	// digitsSeen is set once another writer has begun a line with a number.
	digitsSeen bool
	// bareNumbersSeen is set once such a line held nothing else, so that it could
	// pass for the end of a wrapped line's piece.
	bareNumbersSeen bool
	// unfinished is set while " (forced)" may still follow the last entry.
	unfinished bool
	legacy     error
}

// Read reads a whole log.
func Read(r io.Reader) (*Log, error) {
	lines, err := textfile.Open(r, maxLine)
	if err != nil {
		return nil, err
	}
	rd := reader{pending: map[string]*fragment{}}
	rd.timeline = timeline{marks: map[string][]time.Duration{}, waiting: map[string][]int{}}
	in := joiner{lines: lines}
	for line, number, ok := in.next(); ok; line, number, ok = in.next() {
		if opensDocument(line) && rd.readDocument(string(line), &in) {
			continue
		}
		// The first lines are all read, to learn how the other writers begin theirs.
		if number > maxLinesBetween && len(rd.pending) == 0 && len(rd.timeline.waiting) == 0 && !mayHoldCycle(line) {
			if rd.timeline.started {
				rd.tail.add(line)
			}
			continue
		}
		if bytes.Contains(line, []byte("gc 1 @")) {
			rd.readTail()
		}
		e := in.join(string(line))
		for _, each := range append([]envelope{e}, e.others...) {
			rd.takeLines(each, number)
		}
	}
	if err := lines.Err(); err != nil {
		return nil, err
	}
	if lines.Cut {
		rd.log.warn(warning.LogCut, "the compressed log ends early, and was read up to line %d", lines.Number)
	}
	return rd.finish()
}

func mayHoldCycle(line []byte) bool {
	return bytes.Contains(line, []byte("gc")) || bytes.Contains(line, []byte(" ms c")) ||
		bytes.Contains(line, []byte("(forced)"))
}

func (l *Log) warn(code warning.Code, format string, count int) {
	l.Warnings = append(l.Warnings, code.With(fmt.Sprintf(format, count)))
}

func (rd *reader) takeLines(e envelope, number int) {
	if e.number, e.others = number, nil; e.stamped {
		rd.mark(e)
	}
	for message := range strings.SplitSeq(strings.TrimRight(e.message, "\r\n"), "\n") {
		e.message = message
		rd.take(e, number)
	}
}

func (rd *reader) take(e envelope, number int) {
	if rd.unfinished && strings.HasPrefix(e.message, gctrace.ForcedNote) {
		rd.entries[len(rd.entries)-1].Forced, rd.unfinished = true, false
		return
	}
	starts := gctrace.Beginning.FindAllStringIndex(e.message, -1)
	if starts == nil && strings.HasPrefix(e.message, gctrace.Opening) {
		starts = [][]int{{0}}
	}
	if starts == nil {
		rd.takeOther(e, number)
		return
	}
	if !e.stamped {
		if e.stamp, e.stamped = findStamp(e.message[:starts[0][0]]); e.stamped {
			rd.mark(e)
		}
	}
	for i, start := range starts {
		text := e.message[start[0]:]
		if i+1 < len(starts) {
			text = e.message[start[0]:starts[i+1][0]]
		}
		rd.takeCycle(e, number, text)
	}
}

// takeCycle reads text that begins as a gctrace line does.
func (rd *reader) takeCycle(e envelope, number int, text string) {
	if end := gctrace.Ending.FindStringSubmatchIndex(text); end != nil {
		forced := end[2] >= 0
		if l, err := parseFigures(text[:end[1]]); err == nil {
			rd.abandon(e.source)
			l.Forced, e.message = forced, ""
			rd.keep(entry{Line: l, envelope: e, mended: e.wrapped})
			rd.unfinished = !forced && end[1] < len(text)
			return
		}
	}
	rd.abandon(e.source)
	e.message = text
	f := &fragment{first: e, number: number}
	f.extend(text)
	rd.pending[e.source], rd.unfinished = f, false
}

// takeOther reads a line in which no collection begins.
func (rd *reader) takeOther(e envelope, number int) {
	if f := rd.pending[e.source]; f != nil && f.first.stamped == e.stamped {
		rest := f.extend(e.message)
		rd.digitsSeen = rd.digitsSeen || mistakable(rest)
		switch {
		case f.whole():
			rd.complete(f, rest)
		case f.waited > maxLinesBetween:
			rd.abandon(e.source)
		}
		if f.waited == 0 {
			return
		}
	}
	rd.digitsSeen = rd.digitsSeen || !e.stamped && mistakable(e.message)
	isBareNumber := startsWithDigit(e.message) && strings.Trim(e.message, "0123456789.") == ""
	rd.bareNumbersSeen = rd.bareNumbersSeen || isBareNumber
	if gctrace.Legacy.MatchString(e.message) {
		rd.legacy = cmp.Or(rd.legacy, fmt.Errorf("line %d: %w", number, gctrace.ErrLegacy))
		rd.log.Unreadable.Add(number, "")
	} else if rd.pending[e.source] == nil && holdsTimes(e.message) {
		rd.log.Unreadable.Add(number, "")
	}
}

func holdsTimes(message string) bool {
	return strings.Contains(message, gctrace.AfterClock) || strings.Contains(message, gctrace.AfterCPU)
}

// parseFigures reads a line without its last note, which may be cut short.
func parseFigures(line string) (gctrace.Line, error) {
	return gctrace.Parse(line[:strings.LastIndex(line, gctrace.AfterProcs)+len(gctrace.AfterProcs)])
}

func (rd *reader) complete(f *fragment, rest string) {
	l, err := gctrace.Parse(f.text)
	if err != nil {
		rd.abandon(f.first.source)
		return
	}
	delete(rd.pending, f.first.source)
	l.Forced = strings.HasPrefix(rest, gctrace.ForcedNote)
	rd.keep(entry{Line: l, envelope: f.first, mended: true, numberAtBreak: f.numberAtBreak})
	rd.unfinished = !l.Forced && rest != ""
}

// abandon gives up a source's fragment. Other text also starts with "gc ", so
// it counts as gctrace only if it came as far as the @.
func (rd *reader) abandon(source string) {
	f := rd.pending[source]
	if f != nil && (gctrace.Beginning.MatchString(f.text) || gctrace.Beginning.MatchString(f.first.message)) {
		rd.log.Unreadable.Add(f.number, "")
	}
	delete(rd.pending, source)
}

// discard counts the entries that are unsure as unreadable.
func (rd *reader) discard(unsure func(entry) bool) {
	for _, e := range rd.entries {
		if unsure(e) {
			rd.log.Unreadable.Add(e.number, "")
		}
	}
	rd.entries = slices.DeleteFunc(rd.entries, unsure)
}

func (rd *reader) finish() (*Log, error) {
	for _, source := range slices.Sorted(maps.Keys(rd.pending)) {
		rd.abandon(source)
	}
	log := &rd.log
	rd.discard(func(e entry) bool { return e.numberAtBreak && rd.digitsSeen || e.cutAtDigit && rd.bareNumbersSeen })
	rd.readTail()
	s := sortEntries(rd.entries)
	newestFirst := isNewestFirst(rd.entries, s)
	if newestFirst {
		// If pieces are left over, they too were reversed, and each beginning
		// was given the end of another line.
		if log.Unreadable.Count > 0 {
			rd.discard(func(e entry) bool { return e.mended })
		}
		slices.Reverse(rd.entries)
		s = sortEntries(rd.entries)
		log.warn(warning.LogReversed, "the log has its newest line first, so its %d cycles were read from the end",
			len(rd.entries))
	}
	for _, e := range rd.entries {
		if e.mended {
			log.Mended++
		}
	}
	for _, p := range s.all {
		p.settleStart()
	}
	rd.timeline.cover(s.all, newestFirst)
	switch log.Processes = s.all; {
	case len(s.all) == 0 && rd.legacy != nil:
		return nil, rd.legacy
	case len(s.all) == 0 && log.Unreadable.Count > 0:
		return nil, fmt.Errorf("no gctrace line is whole (%v)", log.Unreadable)
	case len(s.all) == 0:
		return nil, errors.New("no gctrace lines: " +
			"run the program with GODEBUG=gctrace=1 and save its standard error (2>gc.log). " +
			"A JVM's log goes with --java-log")
	}
	if n := log.Unreadable.Count; n > 0 {
		log.Warnings = append(log.Warnings, warning.GCTraceUnreadable.With(
			fmt.Sprintf("some lines look like gctrace but could not be read: %d (%v)", n, log.Unreadable)))
	}
	if s.repeats > 0 {
		log.warn(warning.GCTraceRepeated, "some gctrace lines (%d) are in the log twice; each was counted once",
			s.repeats)
	}
	if s.interleaved && s.guesses > 0 {
		log.warn(warning.ProcessesInterleaved, "several processes wrote to this log at the same time. "+
			"Some lines (%d) fit more than one, and were given to the most likely. "+
			"To be sure, give each process its own log", s.guesses)
	}
	return log, nil
}
