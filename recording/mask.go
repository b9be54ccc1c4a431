package recording

import (
	"regexp"

	"leadfoot/internal/text/secret"
)

// quotedLogLine is how earlier releases showed a line of the program's log.
var quotedLogLine = regexp.MustCompile(`(line \d+): "(?:\\.|[^"\\])*"`)

// mask takes the credentials out of the event that e points to. Every event
// passes it when it is written, and again when it is read, because earlier
// releases stored credentials as they were.
func mask(e Event) {
	switch e := e.(type) {
	case *Header:
		e.Command = secret.MaskArgs(e.Command)
	case *Warning:
		if e.Code == codeGCTraceUnreadable {
			e.Message = quotedLogLine.ReplaceAllString(e.Message, "$1")
		}
		e.Message = secret.Mask(e.Message)
	}
}

// masked returns e without its credentials.
func masked(e Event) Event {
	switch e := e.(type) {
	case Header:
		mask(&e)
		return e
	case Warning:
		mask(&e)
		return e
	}
	return e
}
