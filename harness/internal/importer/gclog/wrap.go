package gclog

import (
	"slices"
	"strings"

	"leadfoot/internal/goruntime/gctrace"
	"leadfoot/internal/text/textfile"
)

const (
	// narrowest is the least width at which a terminal or a mailer wraps lines.
	narrowest = 30
	// maxBreaks bounds how often one line may have been wrapped.
	maxBreaks = 5

	forcedEnding = gctrace.AfterProcs + gctrace.ForcedNote
)

// A joiner puts hard-wrapped gctrace lines together again. Unlike another writer,
// wrapping cuts anywhere and adds nothing, so pieces are joined only where they
// make a whole line as they stand.
type joiner struct {
	lines *textfile.Lines
	ahead []string
}

// next returns a line, which is valid until the next call, and its number.
func (j *joiner) next() (line []byte, number int, ok bool) {
	if len(j.ahead) == 0 {
		line, ok = j.lines.Next()
	} else {
		line, ok, j.ahead = []byte(j.ahead[0]), true, j.ahead[1:]
	}
	return line, j.number(), ok
}

// number is that of the line that next returned.
func (j *joiner) number() int { return j.lines.Number - len(j.ahead) }

// unread puts that line back.
func (j *joiner) unread(line string) { j.ahead = slices.Insert(j.ahead, 0, line) }

// peek returns the line i+1 further on, unless a collection begins in it.
func (j *joiner) peek(i int) (string, bool) {
	for len(j.ahead) <= i {
		line, ok := j.lines.Next()
		if !ok {
			return "", false
		}
		j.ahead = append(j.ahead, string(line))
	}
	return j.ahead[i], j.ahead[i] != "" && !gctrace.Beginning.MatchString(j.ahead[i])
}

// join unwraps the line that next returned, with its continuations if it has any.
func (j *joiner) join(line string) envelope {
	if len(line) < narrowest || !strings.Contains(line, "gc") {
		return unwrap(line)
	}
	text, breaks := line, 0
	if !gctrace.Ending.MatchString(line) || isOpenJSON(line) {
		if text, breaks = j.complete(line, 0); breaks == 0 {
			return unwrap(line)
		}
	}
	if more, ok := j.peek(breaks); ok && !strings.Contains(text, forcedEnding) {
		for _, longer := range joinings(text, more) {
			if strings.Contains(longer, forcedEnding) && !strings.Contains(more, forcedEnding) {
				text, breaks = longer, breaks+1
				break
			}
		}
	}
	e := unwrap(text)
	if e.wrapped = breaks > 0; e.wrapped {
		e.cutAtDigit = endsWithDigit(line) || slices.ContainsFunc(j.ahead[:breaks-1], endsWithDigit)
		j.ahead = j.ahead[breaks:]
	}
	return e
}

// complete extends text, which has taken some lines already, to a whole line. It
// returns how many lines that takes in all, or zero.
func (j *joiner) complete(text string, taken int) (whole string, breaks int) {
	more, ok := j.peek(taken)
	if !ok {
		return "", 0
	}
	for _, longer := range joinings(text, more) {
		if !isOpenJSON(longer) && holdsCycle(unwrap(longer).message) {
			return longer, taken + 1
		}
		if taken+1 < maxBreaks && len(more) >= narrowest && (isOpenJSON(longer) || mayGoOn(longer)) {
			if whole, breaks = j.complete(longer, taken+1); breaks > 0 {
				return whole, breaks
			}
		}
	}
	return "", 0
}

// joinings joins two pieces as they are, and with one space for any that were lost
// or added at the break.
func joinings(a, b string) []string {
	return slices.Compact([]string{a + b, strings.TrimRight(a, " ") + " " + strings.TrimLeft(b, " ")})
}

// mayGoOn spares the search lines that hold another writer's text.
func mayGoOn(text string) bool {
	message := unwrap(text).message
	start := gctrace.Beginning.FindStringIndex(message)
	return start != nil && strings.Trim(message[start[0]:], "0123456789 @#%:.,+-/>()\\&;MBPabcdefgklmoprstu") == ""
}

func isOpenJSON(text string) bool {
	return strings.HasPrefix(text, `{"`) && strings.Count(text, "{") > strings.Count(text, "}")
}

func holdsCycle(message string) bool {
	start, end := gctrace.Beginning.FindStringIndex(message), gctrace.Ending.FindStringIndex(message)
	if start == nil || end == nil || end[0] < start[0] {
		return false
	}
	_, err := parseFigures(message[start[0]:end[1]])
	return err == nil
}

func endsWithDigit(s string) bool { return s != "" && startsWithDigit(s[len(s)-1:]) }
