package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
)

// A session is a connection that speaks WebDriver BiDi, one command at a time.
type session struct {
	conn   *websocket.Conn
	lastID int
}

// A result has the fields that are used of every command's result.
type result struct {
	Context  string
	Contexts []struct{ Context string }
	Data     []byte
	Result   remoteValue
	// ExceptionDetails is set if a script threw.
	ExceptionDetails *struct{ Text string }
}

// An event is an entry of the log, or a request.
type event struct {
	// Context is the tab of a request, and Source has that of an entry.
	Context string
	Source  struct{ Context string }
	Text    string
	Request struct{ URL string }
}

// call sends a command with its parameters in JSON, and waits for its result.
// The events that come before the result go to onEvent.
func (s *session) call(ctx context.Context, method, params string, onEvent func(event)) (result, error) {
	s.lastID++
	command := fmt.Appendf(nil, `{"id": %d, "method": %q, "params": %s}`, s.lastID, method, params)
	if err := s.conn.Write(ctx, websocket.MessageText, command); err != nil {
		return result{}, fmt.Errorf("sending %s: %w", method, err)
	}
	for {
		var reply struct {
			Type, Error, Message string
			Params               event
			Result               result
		}
		if err := wsjson.Read(ctx, s.conn, &reply); err != nil {
			return result{}, fmt.Errorf("waiting for %s: %w", method, err)
		}
		switch {
		case reply.Type == "event":
			onEvent(reply.Params)
		case reply.Type == "error":
			return result{}, fmt.Errorf("%s: %s: %s", method, reply.Error, reply.Message)
		case reply.Result.ExceptionDetails != nil:
			return result{}, fmt.Errorf("%s: %s", method, reply.Result.ExceptionDetails.Text)
		default:
			return reply.Result, nil
		}
	}
}

// A remoteValue is a value of JavaScript. The elements of an array are remote values too.
type remoteValue struct {
	Type  string
	Value json.RawMessage
}

// plain returns the value as ordinary JSON.
func (v remoteValue) plain() string {
	var elements []remoteValue
	switch {
	case v.Value == nil:
		return "null"
	case v.Type == "number" && string(v.Value) == `"-0"`:
		return "0"
	case v.Type != "array" || json.Unmarshal(v.Value, &elements) != nil:
		return string(v.Value)
	}
	texts := make([]string, len(elements))
	for i, element := range elements {
		texts[i] = element.plain()
	}
	return "[" + strings.Join(texts, ",") + "]"
}

// quote returns text as a string of JSON.
func quote(text string) string {
	quoted, _ := json.Marshal(text) // Every string can be encoded.
	return string(quoted)
}
