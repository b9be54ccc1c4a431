package gclog

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"leadfoot/harness/internal/importer/jsonwalk"
	"leadfoot/harness/internal/importer/stamp"
	"leadfoot/internal/goruntime/gctrace"
)

// documentOpening matches the first line of JSON that is not one record to a line: an array, or an object that
// goes on in the next line.
var documentOpening = regexp.MustCompile(`^\s*(?:\[\s*(?:$|\{\s*(?:"|$)|\[\s*["{])|\{\s*$|\{\s*".*[\[{]\s*$)`)

func opensDocument(line []byte) bool {
	text := bytes.TrimSpace(line)
	mayOpen := len(text) > 0 && (text[0] == '[' || text[0] == '{' && text[len(text)-1] != '}')
	return mayOpen && documentOpening.Match(text)
}

// A jsonLevel is an open object or array. Its envelope holds the time and the source of the messages inside it.
type jsonLevel struct {
	envelope
	isMember bool
	// field is the name of its value, in the form {"field": "@timestamp", "value": …} of CloudWatch Insights.
	field    string
	messages []envelope
}

// A jsonReader gathers the messages in JSON. It knows the fields of Docker, journald and the common loggers. Of any
// other object or array it takes the strings that hold a collection.
type jsonReader struct {
	levels []jsonLevel
	// line gives the number of the line that is being read.
	line func() int
}

// messagesIn returns the messages of the JSON that begins on a line. After an error, they are those before it.
func messagesIn(line string, more func() (string, bool), number func() int) ([]envelope, error) {
	r := &jsonReader{levels: make([]jsonLevel, 1), line: number}
	err := jsonwalk.Walk(line, more, r)
	return r.levels[0].messages, err
}

func (r *jsonReader) Open(key string) { r.levels = append(r.levels, jsonLevel{isMember: key != ""}) }

func (r *jsonReader) Close() {
	inner := r.levels[len(r.levels)-1]
	r.levels = r.levels[:len(r.levels)-1]
	outer := &r.levels[len(r.levels)-1]
	if len(inner.messages) == 0 && inner.isMember {
		// It holds labels, such as those of a pod.
		outer.source += inner.source
		if !outer.stamped {
			outer.stamp, outer.stamped = inner.stamp, inner.stamped
		}
	}
	for _, m := range inner.messages {
		if m.source = inner.source + m.source; !m.stamped {
			m.stamp, m.stamped = inner.stamp, inner.stamped
		}
		outer.messages = append(outer.messages, m)
	}
}

func (r *jsonReader) Value(key, text string) {
	level := &r.levels[len(r.levels)-1]
	if key == "value" && level.field != "" {
		key, level.isMember = level.field, true
	}
	switch key = strings.ToLower(key); {
	case key == "field":
		level.field = text
	case slices.Contains(messageKeys, key), strings.Contains(text, "gc ") && gctrace.Beginning.MatchString(text):
		if n := len(level.messages); n == 0 || level.messages[n-1].message != text {
			level.messages = append(level.messages, envelope{message: withoutColour(text), number: r.line()})
		}
	case slices.Contains(sourceKeys, key):
		level.source += " " + text
	case slices.Contains(timeKeys, key), key == "" && len(level.messages) == 0 && !level.stamped:
		// Loki has a time and a message in an array.
		if s, _, ok := stamp.Find([]byte(text)); ok && key != "" {
			level.stamp, level.stamped = s, true
		} else if s, ok := epochStamp(text); ok {
			level.stamp, level.stamped = s, true
		}
	}
}

var (
	messageKeys = []string{"log", "msg", "message", "textpayload", "line"}
	timeKeys    = []string{
		"time", "ts", "timestamp", "@timestamp", "__realtime_timestamp", "_time", "date", "datetime", "timeunixnano",
		"timegenerated",
	}
	sourceKeys = []string{
		"pid", "_pid", "host", "hostname", "_hostname", "container", "container_name", "pod", "pod_name", "service",
		"logstreamname",
	}
)

// takeJSON replaces a message that is one JSON record by the message inside it. If there are several collections
// inside, they are kept in others.
func (e *envelope) takeJSON(brace int) {
	inner, err := messagesIn(e.message[brace:], nil, func() int { return 0 })
	if err != nil || len(inner) == 0 {
		return
	}
	cycles := slices.DeleteFunc(slices.Clone(inner), func(m envelope) bool {
		return !gctrace.Beginning.MatchString(m.message)
	})
	if len(cycles) > 0 {
		inner = cycles
	} else if inner = inner[len(inner)-1:]; brace > 0 && !strings.Contains(inner[0].message, "gc ") {
		return
	}
	for i, m := range inner {
		inner[i].source, inner[i].message = strings.TrimSpace(e.source+m.source), escapes.Replace(m.message)
		if !m.stamped {
			inner[i].stamp, inner[i].stamped = e.stamp, e.stamped
		}
	}
	*e = inner[0]
	e.others = inner[1:]
}

// readDocument takes the messages of JSON that begins on the latest line, and reports whether there were any.
func (rd *reader) readDocument(first string, in *joiner) bool {
	latest, number := first, in.number()
	began := number
	messages, err := messagesIn(first, func() (string, bool) {
		line, n, ok := in.next()
		latest, number = string(line), cmp.Or(n, number)
		return latest, ok
	}, func() int { return number })
	if err != nil && number > began && latest != "" {
		in.unread(latest) // It was no part of the JSON.
	}
	for _, m := range messages {
		m.source, m.message = strings.TrimSpace(m.source), escapes.Replace(m.message)
		rd.takeLines(m, m.number)
	}
	return len(messages) > 0 || number > began
}
