package gclog

import (
	"regexp"
	"strconv"
	"strings"
	"time"

	"leadfoot/harness/internal/importer/stamp"
	"leadfoot/internal/text/textfile"
)

// An envelope is one line of a log, taken apart into what the program wrote and
// what a log collector put round it.
type envelope struct {
	message string
	// source tells writers apart, where the collector names them.
	source  string
	stamp   stamp.Stamp
	stamped bool
	// wrapped is set for a line that was joined from several, and cutAtDigit if
	// one of those ended in a digit.
	wrapped, cutAtDigit bool
	// number is that of the line. others are the further collections in a line of JSON.
	number int
	others []envelope
}

const epoch = `(\d{10}(?:\d{3}){0,3}(?:\.\d+)?)`

var (
	colour = regexp.MustCompile(`\x1b\[[0-9;?]*[ -/]*[@-~]`)
	// escapes are those that a gctrace line gains inside quotes or markup.
	escapes = strings.NewReplacer(`\u003e`, ">", `\u003E`, ">", `\u002b`, "+", `\u002B`, "+", `\/`, "/", "&gt;", ">",
		"\u00a0", " ")

	// leadingLabel is the prefix of docker compose, or of kubectl --prefix.
	leadingLabel = regexp.MustCompile(`^(?:([\w.-]+) +\| ?|\[(pod/[^\]]+)\] )`)
	// beforeClock is what may stand between a line's start and its time of day.
	beforeClock = regexp.MustCompile(`^\[?(?:[A-Za-z]{3} +){0,2}(?:\d{1,4}(?:[-/.]\w{1,3}[-/.]\d{1,4})?[ ` +
		`T_])?\d{1,2}:\d\d:\d\d`)
	// leadingEpoch is the prefix of ts %.s, journalctl -o short-unix and
	// CloudWatch's exports, in seconds down to nanoseconds.
	leadingEpoch = regexp.MustCompile(`^["\[]?` + epoch + `["\]]?[ :,;|\t]`)
	// keyedEpoch is such a time in logfmt.
	keyedEpoch = regexp.MustCompile(`\b(?:t|ts|time|timestamp)="?` + epoch + `\b`)
	// afterClock is the rest of the prefix of journalctl, syslog or a container
	// runtime.
	afterClock = regexp.MustCompile(`^\]?[ \t]?(?:(?:[A-Z]{3,4} )?((?:\S+ )?\S+\[\d+\]): |std(?:err|out) [FP] )?`)
)

func unwrap(line string) envelope {
	e := envelope{message: textfile.PlainSpaces(withoutColour(line))}
	e.takePrefix()
	if brace := strings.IndexByte(e.message, '{'); brace >= 0 && !strings.Contains(e.message[:brace], "gc ") {
		e.takeJSON(brace)
	}
	e.message = escapes.Replace(e.message)
	return e
}

func withoutColour(s string) string {
	if !strings.Contains(s, "\x1b") {
		return s
	}
	return colour.ReplaceAllString(s, "")
}

func (e *envelope) takePrefix() {
	if m := leadingLabel.FindStringSubmatch(e.message); m != nil {
		e.source, e.message = m[1]+m[2], e.message[len(m[0]):]
	}
	var end int
	if beforeClock.MatchString(e.message) {
		e.stamp, end, e.stamped = stamp.Find([]byte(e.message))
	} else if m := leadingEpoch.FindStringSubmatch(e.message); m != nil {
		e.stamp, e.stamped = epochStamp(m[1])
		end = len(m[0])
	}
	if e.stamped {
		m := afterClock.FindStringSubmatch(e.message[end:])
		e.source, e.message = e.source+m[1], e.message[end+len(m[0]):]
	}
}

// findStamp looks for a time in a prefix of no known form.
func findStamp(prefix string) (stamp.Stamp, bool) {
	if m := keyedEpoch.FindStringSubmatch(prefix); m != nil {
		return epochStamp(m[1])
	}
	s, _, ok := stamp.Find([]byte(prefix))
	return s, ok
}

func epochStamp(number string) (stamp.Stamp, bool) {
	count, err := strconv.ParseFloat(number, 64)
	unit, ok := stamp.Epoch(count)
	if err != nil || !ok {
		return stamp.Stamp{}, false
	}
	resolution := unit
	_, fraction, _ := strings.Cut(number, ".")
	for range fraction {
		resolution /= 10
	}
	return stamp.Unix(time.Duration(count*float64(unit)), resolution), true
}
