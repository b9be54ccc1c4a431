// Package settings reads leadfoot.toml, in which any flag can stand.
package settings

import (
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"leadfoot/internal/text/textfile"
)

// A Setting is one key and its value as it would stand on a command line.
type Setting struct {
	// Command is the table that it stands in, or "" at the top.
	Command string
	// Flag is the key, in lower case and with dashes for underscores.
	Flag string
	// Values has one element for each time that the flag would be given.
	Values []string
	// Where is the file and line, for messages.
	Where string
}

// Read returns a file's settings in their order.
func Read(path string) ([]Setting, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	var p unstable.Parser
	p.Reset(text)
	where := func(r unstable.Range) string { return fmt.Sprintf("%s:%d", path, p.Shape(r).Start.Line) }

	var all []Setting
	var table []string
	seen := map[[2]string]string{}
	for p.NextExpression() {
		e := p.Expression()
		key, at := keyOf(e)
		if e.Kind != unstable.KeyValue {
			table = key
			continue
		}
		s, err := setting(append(table[:len(table):len(table)], key...), e.Value())
		if s.Where = where(at); err != nil {
			return nil, fmt.Errorf("%s: %w", s.Where, err)
		}
		if first, twice := seen[[2]string{s.Command, s.Flag}]; twice {
			return nil, fmt.Errorf("%s: %s is already set at %s; keep one of them", s.Where, s.Flag, first)
		}
		seen[[2]string{s.Command, s.Flag}] = s.Where
		all = append(all, s)
	}
	if bad, ok := errors.AsType[*unstable.ParserError](p.Error()); ok && len(bad.Highlight) > 0 {
		return nil, fmt.Errorf(`%s: %s; write settings as name = "value", with straight quotes`, where(p.Range(bad.Highlight)), bad.Message)
	}
	if err := p.Error(); err != nil {
		return nil, fmt.Errorf(`%s: %w; write settings as name = "value"`, path, err)
	}
	return all, nil
}

func keyOf(e *unstable.Node) (key []string, at unstable.Range) {
	for parts := e.Key(); parts.Next(); {
		key = append(key, strings.ReplaceAll(strings.ToLower(string(parts.Node().Data)), "_", "-"))
		at = parts.Node().Raw
	}
	return key, at
}

func setting(key []string, value *unstable.Node) (s Setting, err error) {
	switch s.Flag = key[len(key)-1]; len(key) {
	case 1:
	case 2:
		s.Command = key[0]
	default:
		return s, fmt.Errorf("%s is nested too deep; a setting stands at the top or in a command's table, such as [run]", strings.Join(key, "."))
	}
	nodes := []*unstable.Node{value}
	if value.Kind == unstable.Array {
		nodes = nil
		for items := value.Children(); items.Next(); {
			nodes = append(nodes, items.Node())
		}
	}
	for _, n := range nodes {
		switch n.Kind {
		case unstable.Array, unstable.InlineTable:
			return s, fmt.Errorf("%s takes its value as on the command line, in quotes", s.Flag)
		default:
			s.Values = append(s.Values, string(n.Data))
		}
	}
	return s, nil
}
