// Package jsonwalk goes through JSON in a file of lines, where a value may take many lines and text may follow it.
package jsonwalk

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// maxDepth is far beyond what any logger writes.
const maxDepth = 64

// A Visitor is told of a value's parts in their order. key is a member's name, and is empty in an array.
type Visitor interface {
	// Open and Close surround an object or an array.
	Open(key string)
	Close()
	// Value gives a string, a number as it was written, or a literal.
	Value(key, text string)
}

// Walk visits the values that begin on a line. It asks for more lines only while a value is unfinished; more may be
// nil. After an error, the visitor has seen what came before it, and a Close for each Open.
func Walk(line string, more func() (string, bool), v Visitor) error {
	in := &lineReader{more: more}
	in.line.Reset(line + "\n")
	decoder := json.NewDecoder(in)
	decoder.UseNumber()
	for {
		in.inValue = false
		if !decoder.More() {
			return nil
		}
		in.inValue = true
		if err := walk(decoder, "", 0, v); err != nil {
			return err
		}
	}
}

func walk(decoder *json.Decoder, key string, depth int, v Visitor) error {
	token, err := decoder.Token()
	if err != nil {
		return err
	}
	opening, isContainer := token.(json.Delim)
	if !isContainer {
		v.Value(key, fmt.Sprint(token))
		return nil
	}
	if depth == maxDepth {
		return errors.New("JSON is nested too deeply")
	}
	v.Open(key)
	defer v.Close()
	for decoder.More() {
		if key = ""; opening == '{' {
			if token, err = decoder.Token(); err != nil {
				return err
			}
			key = fmt.Sprint(token)
		}
		if err := walk(decoder, key, depth+1, v); err != nil {
			return err
		}
	}
	_, err = decoder.Token()
	return err
}

// A lineReader gives one line at a time, so that the decoder cannot read ahead.
type lineReader struct {
	line    strings.Reader
	more    func() (string, bool)
	inValue bool
}

func (r *lineReader) Read(p []byte) (int, error) {
	if r.line.Len() == 0 && r.inValue && r.more != nil {
		line, ok := r.more()
		if !ok {
			return 0, io.EOF
		}
		r.line.Reset(line + "\n")
	}
	return r.line.Read(p)
}
