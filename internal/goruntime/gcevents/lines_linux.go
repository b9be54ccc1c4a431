package gcevents

import (
	"leadfoot/internal/goruntime/join"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/proc"
	"leadfoot/recording"
)

// joinLines makes cycles from gctrace lines, or adds the lines to an exact
// source's cycles.
func (s *Source) joinLines() {
	program := tracedProgram{s, proc.Process(s.about.PID)}
	if s.feed == nil {
		s.joiner = join.NewLines(program, mono.Now(), s.sink)
		return
	}
	stamps := join.NewStamps(program, s.sink)
	s.joiner, s.writer.sink = stamps, stamps
}

// Line takes a gctrace line from the program's standard error, and the time at
// which it began to arrive. It does nothing without [Options.GCTrace].
func (s *Source) Line(text string, at recording.Time) {
	if s.joiner != nil {
		s.joiner.Line(text, at)
	}
}

// A tracedProgram is a [join.Program].
type tracedProgram struct {
	*Source
	proc.Process
}

func (p tracedProgram) SharesStderr() bool {
	return p.options.Wrapped || p.Lost() != nil || p.HasForked()
}
