package recording

import "bytes"

// A report on a long recording reads each cycle several times, and encoding/json would take most of its
// time. So the common records have a quick way, which knows only the lines that this package writes. Any
// other line is left to encoding/json.

// A quickEvent reads the value of a field, and reports false if it does not know the key or the value.
type quickEvent interface {
	readField(key []byte, in *quickReader) bool
}

// A quickReader reads a line of JSON without spaces or escapes.
type quickReader struct{ rest []byte }

func (in *quickReader) skip(text string) bool {
	if len(in.rest) < len(text) || string(in.rest[:len(text)]) != text {
		return false
	}
	in.rest = in.rest[len(text):]
	return true
}

func (in *quickReader) object(e quickEvent) bool {
	for more := in.skip(`{"`); more; more = in.skip(`,"`) {
		n := bytes.IndexByte(in.rest, '"')
		if n < 0 {
			return false
		}
		key := in.rest[:n]
		if in.rest = in.rest[n:]; !in.skip(`":`) || !e.readField(key, in) {
			return false
		}
		if in.skip("}") {
			return true
		}
	}
	return false
}

// number reads a whole number that is not negative.
func number[T ~int | ~int64](in *quickReader, to *T) bool {
	const mostDigits = 18
	var x int64
	n := 0
	for ; n < len(in.rest) && n < mostDigits && in.rest[n]-'0' <= 9; n++ {
		x = 10*x + int64(in.rest[n]-'0')
	}
	plain := n == 1 || n > 1 && in.rest[0] != '0'
	in.rest, *to = in.rest[n:], T(x)
	return plain && int64(*to) == x
}

func (in *quickReader) truth(to *bool) bool {
	*to = in.skip("true")
	return *to || in.skip("false")
}

// made returns what p points to, after making it if p is nil.
func made[T bool | MarkWork | Heap](p **T) *T {
	if *p == nil {
		*p = new(T)
	}
	return *p
}

func (c *Cycle) readField(key []byte, in *quickReader) bool {
	switch string(key) {
	case "pid":
		return number(in, &c.PID)
	case "number":
		return number(in, &c.Number)
	case "sweep_termination_ns":
		return number(in, &c.SweepTermination)
	case "mark_ns":
		return number(in, &c.Mark)
	case "mark_termination_ns":
		return number(in, &c.MarkTermination)
	case "end_ns":
		return number(in, &c.End)
	case "start_error_ns":
		return number(in, &c.StartError)
	case "duration_error_ns":
		return number(in, &c.DurationError)
	case "forced":
		return in.truth(made(&c.Forced))
	case "procs":
		return number(in, &c.Procs)
	case "work":
		return in.object(made(&c.Work))
	case "heap":
		return in.object(made(&c.Heap))
	}
	return false
}

func (w *MarkWork) readField(key []byte, in *quickReader) bool {
	switch string(key) {
	case "assist_ns":
		return number(in, &w.Assist)
	case "background_ns":
		return number(in, &w.Background)
	}
	return string(key) == "idle_ns" && number(in, &w.Idle)
}

func (h *Heap) readField(key []byte, in *quickReader) bool {
	switch string(key) {
	case "start_bytes":
		return number(in, &h.StartBytes)
	case "end_bytes":
		return number(in, &h.EndBytes)
	case "live_bytes":
		return number(in, &h.LiveBytes)
	}
	return string(key) == "goal_bytes" && number(in, &h.GoalBytes)
}

func (s *Sweep) readField(key []byte, in *quickReader) bool {
	switch string(key) {
	case "pid":
		return number(in, &s.PID)
	case "number":
		return number(in, &s.Number)
	}
	return string(key) == "end_ns" && number(in, &s.End)
}

func (l *Load) readField(key []byte, in *quickReader) bool {
	switch string(key) {
	case "start_ns":
		return number(in, &l.Start)
	case "end_ns":
		return number(in, &l.End)
	case "program_ns":
		return number(in, &l.Program)
	}
	return string(key) == "others_ns" && number(in, &l.Others)
}
