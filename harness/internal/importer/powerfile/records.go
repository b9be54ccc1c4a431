package powerfile

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"leadfoot/harness/internal/importer/jsonwalk"
	"leadfoot/internal/text/textfile"
)

// Some loggers name each value where it stands: as name=value, as "name: value", or in JSON. This file turns
// their records into the rows of a table.

// A field is a named value. depth counts the JSON objects and arrays around it.
type field struct {
	name, value string
	depth       int
}

// A record holds the fields of one row, and the number of the line on which it ends.
type record struct {
	number int
	fields []field
	// topic is the text with which it begins. That may name a channel, as in "rail0: volts=5 amps=1".
	topic string
}

func (r record) find(name string) int {
	return slices.IndexFunc(r.fields, func(f field) bool { return f.name == name })
}

const (
	numberPattern = `[-+]?(?:\d+(?:[.,]\d+)?|\.\d+)(?:[eE][-+]?\d+)?`
	// A unit ends where no letter follows, and is not the name of the next field.
	unitPattern = `(?: ?(?:[mkuµμn]?(?:[WVAJs]|W[hs])|[Ww]atts?|[Vv]olts?|[Aa]mps?)(?: ?DC)?(?:$|[\s,;|]))?`
	timePattern = `(?:\d+[-/.]\d+[-/.]\d+[T ])?\d\d?:\d\d:[\w.:+-]+`
)

var (
	// The second form is that of tegrastats: VDD_IN 4312mW/4300mW, of which the second figure is an average.
	fieldPattern = regexp.MustCompile(`((?:\b\d)?\pL[\pL\d_.\-+/()\[\] ]*?) *(?:=|:) *` +
		`("[^"]*"|` + timePattern + `|` + numberPattern + `(?:$|[\s,;|]|[^\s,;|]*)` + `|[^\s,;|]*)` +
		`|\b([A-Z][A-Z\d_]+) (\d+(?:mW)?)/\d+\S*`)
	startsField  = regexp.MustCompile(`^\pL[\w()\[\]]*(?:=|:$)`)
	unitAfter    = regexp.MustCompile(`^` + unitPattern)
	leadingStamp = regexp.MustCompile(`^\W?(?:(?:\d\d? )?(?:[A-Za-z]{3},? +){0,2}[\d\-/.]*[T ]*\d\d?:\d\d:[\d.,]+` +
		`(?:Z|[-+]\d\d:?\d\d)?(?: [AP]M\b)?(?: [A-Z]{1,3}T\b| UTC\b)?(?: \d{4}\b)?|` + numberPattern + `\b)`)
	trailingEpoch = regexp.MustCompile(` (\d{10}(?:\d{3}){0,3})$`)
	jsonOpening   = regexp.MustCompile(`^\s*\[?\s*$|\{\s*(?:"|$)`)
)

// lineTime is the name of a time that stands before a line's fields, or after them.
const lineTime = "time"

// takeTime returns the time with which a line begins or ends, and the rest of the line.
func takeTime(text string) (time, rest string) {
	if m := leadingStamp.FindString(text); m != "" {
		return strings.Trim(m, `[("', `), text[len(m):]
	}
	if m := trailingEpoch.FindStringSubmatch(text); m != nil && !strings.HasSuffix(text, ":"+m[0]) {
		return m[1], text[:len(text)-len(m[0])]
	}
	return "", text
}

func namedFields(text string) (fields []field) {
	if !strings.ContainsAny(text, "=:/") {
		return nil
	}
	label := ""
	for m := fieldPattern.FindStringSubmatch(text); m != nil; m = fieldPattern.FindStringSubmatch(text) {
		text = text[strings.Index(text, m[0])+len(m[0]):]
		if startsField.MatchString(m[2]) { // The name was a label, as in "meter: power=5".
			label, text = label+m[1]+" ", m[2]+text
			continue
		}
		value := strings.Trim(m[2]+m[4], `",;| `+"\t")
		if u := unitAfter.FindString(text); isNumber(value, '.') || isNumber(value, ',') {
			value, text = value+" "+strings.TrimRight(u, ",;|"), text[len(u):]
		} else if integer := strings.TrimSuffix(value, "i"); isNumber(integer, '.') { // As InfluxDB writes them.
			value = integer
		}
		fields = append(fields, field{name: label + m[1] + m[3], value: strings.TrimSpace(value)})
		label = ""
	}
	return fields
}

// An assembler gathers fields into records. A record may take several lines, and ends where a name comes again.
type assembler struct {
	in    *source
	yield func(record) bool
	// stopped is set once yield wants no more.
	stopped bool
	open    record
	// time is the latest that stood before a line's fields, until a record takes it.
	time string
	// topic is that of a record that begins in the latest line.
	topic string
	// path holds the keys of the JSON values that are open.
	path []string
}

func (a *assembler) add(f field) {
	if a.open.find(f.name) >= 0 {
		// The members of an array share the fields that stand outside it.
		outer := slices.DeleteFunc(slices.Clone(a.open.fields), func(old field) bool { return old.depth >= f.depth })
		a.finish()
		a.open.fields = outer
	}
	a.open.topic = cmp.Or(a.open.topic, a.topic)
	if a.time != "" && f.name != lineTime && a.open.find(lineTime) < 0 {
		a.open.fields = slices.Insert(a.open.fields, 0, field{name: lineTime, value: a.time})
	}
	if a.time = ""; len(a.open.fields) <= maxFields {
		a.open.fields, a.open.number = append(a.open.fields, f), a.in.number
	}
}

// maxFields bounds a record, whose fields are searched one by one.
const maxFields = 256

func (a *assembler) finish() {
	a.stopped = a.stopped || len(a.open.fields) > 0 && !a.yield(a.open)
	a.open = record{}
}

func (a *assembler) Open(key string) { a.path = append(a.path, key) }

func (a *assembler) Close() {
	if a.path = a.path[:len(a.path)-1]; len(a.path) == 0 {
		a.finish()
	}
}

func (a *assembler) Value(key, text string) {
	name := strings.Join(strings.Fields(strings.Join(a.path, " ")+" "+key), ".")
	for n, stem := 1, name; key == "" && n <= maxFields; n++ {
		if name = fmt.Sprint(stem, ".", n); a.open.find(name) < 0 {
			break
		}
	}
	a.add(field{name, text, len(a.path)})
}

func (a *assembler) readLine(text string) {
	if opening := jsonOpening.FindStringIndex(text); opening != nil {
		time, topic := takeTime(text[:opening[0]])
		a.time, a.topic = cmp.Or(time, a.time), strings.Trim(topic, "[] ")
		if time == "" && a.topic == "" {
			opening[0] = 0
		}
		a.readJSON(text[opening[0]:])
		return
	}
	time, rest := takeTime(text)
	fields := namedFields(rest)
	if slices.ContainsFunc(fields, func(f field) bool { return a.open.find(f.name) >= 0 }) {
		a.finish()
	}
	a.time = cmp.Or(time, a.time)
	for _, f := range fields {
		a.topic = fields[0].name
		a.add(f)
	}
}

func (a *assembler) readJSON(text string) {
	var more func() (string, bool)
	// A line of JSON that was cut short must not take the next with it.
	if end := strings.TrimSpace(text); strings.HasSuffix(end, "{") || strings.HasSuffix(end, "[") ||
		strings.HasPrefix(end, "[") {
		more = func() (string, bool) {
			l, ok := a.in.next()
			return string(l.text), ok && !a.stopped
		}
	} else if !strings.Contains(end, "}") {
		return
	}
	_ = jsonwalk.Walk(text, more, a) // A record that lacks its values is counted as a damaged row.
}

// tidied gives a line plain spaces, and the quotes of JSON if it is a dictionary that Python printed.
func tidied(text string) string {
	if text = textfile.PlainSpaces(text); strings.Contains(text, "{'") {
		return strings.ReplaceAll(text, "'", `"`)
	}
	return text
}

func recordsIn(s *source) iter.Seq[record] {
	return func(yield func(record) bool) {
		a := &assembler{in: s, yield: yield}
		for l, ok := s.next(); ok && !a.stopped; l, ok = s.next() {
			if text := string(l.text); !separator(',').isComment(text) {
				a.readLine(tidied(text))
			}
		}
		a.finish()
	}
}

// holdsRecords reports whether lines name their values. A table has such text too, in its title and its remarks.
// Lines such as "I1: 812 mA" are also a table, and are read as one if the user has numbered a column.
func holdsRecords(head []string, numbered bool) bool {
	named, plain, lone := 0, 0, 0
	for _, text := range head[:min(len(head), 200)] {
		text = tidied(text[:min(len(text), 4096)])
		if separator(',').isComment(text) || !strings.ContainsAny(text, "0123456789") {
			continue
		}
		_, rest := takeTime(text)
		fields := slices.DeleteFunc(namedFields(rest), func(f field) bool { return shapeOf(f.value) != numeric })
		switch {
		case jsonMember.MatchString(text) && strings.ContainsAny(head[0]+text, "{["), len(fields) > 0:
			if !numbered || len(fields) == 0 || strings.ContainsAny(text, "=/{") {
				named++
			}
		case strings.ContainsAny(rest, "0123456789"):
			plain++
		default:
			lone++ // It is a record's time, or a row of a table with one column.
		}
	}
	return named > plain && 2*named > lone
}

var jsonMember = regexp.MustCompile(`"\s*:\s*["\d\-\[{]`)

// tabulate returns a table with a column for each name that the first records have, and a row for each record.
// The caller must call stop.
func tabulate(s *source) (rows *source, stop func()) {
	head, _ := s.head()
	next, stop := iter.Pull(recordsIn(s))
	var first []record
	var names []string
	counts, topics := map[string]int{}, map[string]int{}
	for r, ok := next(); ok; r, ok = next() {
		topics[r.topic]++
		for _, f := range r.fields {
			if counts[f.name]++; counts[f.name] == 1 {
				names = append(names, f.name)
			}
		}
		if first = append(first, r); len(first) == 2000 {
			break
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return counts[name] <= len(first)/10 })
	maps.DeleteFunc(topics, func(_ string, count int) bool { return count <= max(2, len(first)/50) })
	if len(topics) > 1 {
		names = append(names, "topic")
	}
	row := func(r record) line {
		cells := make([]string, len(names))
		if len(topics) > 1 && topics[r.topic] > 0 {
			cells[len(cells)-1] = r.topic
		}
		for i, name := range names {
			if at := r.find(name); at >= 0 {
				cells[i] = r.fields[at].value
			}
		}
		return tabulated(r.number, cells)
	}
	rows = &source{ahead: []line{tabulated(0, names)}, rest: func() (line, bool) {
		r, ok := next()
		return row(r), ok
	}}
	// A rate that is stated once is a setting, and stays above the table.
	if rates := slices.DeleteFunc(head[:min(len(head), 100)], func(text string) bool {
		return len(text) > 200 || !rateSetting.MatchString(text)
	}); len(rates) == 1 {
		rows.ahead = slices.Insert(rows.ahead, 0, line{text: []byte("# " + rates[0])})
	}
	for _, r := range first {
		rows.ahead = append(rows.ahead, row(r))
	}
	return rows, stop
}

var withinCell = strings.NewReplacer("\t", " ", `"`, "", "\n", " ")

func tabulated(number int, cells []string) line {
	l := line{number: number}
	for _, cell := range cells {
		l.text = append(append(l.text, withinCell.Replace(cell)...), '\t')
	}
	l.text = l.text[:max(0, len(l.text)-1)]
	return l
}
