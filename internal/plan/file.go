package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"github.com/pelletier/go-toml/v2/unstable"

	"leadfoot/internal/settings"
	"leadfoot/internal/text/textfile"
)

// ReadFile reads an experiment that a user wrote in TOML, and returns it as the
// command line that it stands for: the command, if it names one, and the flags.
// Each [[arm]] table is an --arm, and each key of [sweep] a --sweep.
func ReadFile(path string) (command []string, flags []settings.Setting, err error) {
	text, err := textfile.Read(path)
	if err != nil {
		return nil, nil, err
	}
	r := &fileReader{path: path}
	r.parser.Reset(text)
	var table []string
	for err == nil && r.parser.NextExpression() {
		switch e := r.parser.Expression(); e.Kind {
		case unstable.KeyValue:
			err = r.value(r.key(table, e), e.Value())
		default:
			if table = r.key(nil, e); slices.Equal(table, []string{armKey}) {
				r.add(armKey, "")
			}
		}
	}
	if bad, ok := errors.AsType[*unstable.ParserError](r.parser.Error()); ok {
		if len(bad.Highlight) > 0 {
			r.locate(r.parser.Range(bad.Highlight))
		}
		err = fmt.Errorf(`%s; write settings as name = "value", with straight quotes`, bad.Message)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", cmp.Or(r.where, path), err)
	}
	return r.command, r.flags, nil
}

const (
	armKey   = "arm"
	sweepKey = "sweep"
)

type fileReader struct {
	path, where string
	parser      unstable.Parser
	command     []string
	flags       []settings.Setting
}

func (r *fileReader) locate(at unstable.Range) {
	r.where = fmt.Sprintf("%s:%d", r.path, r.parser.Shape(at).Start.Line)
}

// key returns an expression's whole key. The table [ab], as in leadfoot.toml, is
// the top, and an arm's variables may stand in a table env.
func (r *fileReader) key(table []string, e *unstable.Node) []string {
	key := slices.Clone(table)
	for parts := e.Key(); parts.Next(); {
		r.locate(parts.Node().Raw)
		part := string(parts.Node().Data)
		if len(key) == 0 {
			if part = strings.ReplaceAll(strings.ToLower(part), "_", "-"); part == "arms" || part == "sweeps" {
				part = strings.TrimSuffix(part, "s")
			}
		}
		if len(key) == 0 && part != "ab" || len(key) > 0 && part != "env" {
			key = append(key, part)
		}
	}
	return key
}

// add gives a flag more values, and returns all that it has.
func (r *fileReader) add(flag string, values ...string) []string {
	i := slices.IndexFunc(r.flags, func(s settings.Setting) bool { return s.Flag == flag })
	if i < 0 {
		i, r.flags = len(r.flags), append(r.flags, settings.Setting{Command: "ab", Flag: flag, Where: r.where})
	}
	r.flags[i].Values = append(r.flags[i].Values, values...)
	return r.flags[i].Values
}

func (r *fileReader) value(key []string, node *unstable.Node) error {
	items := []*unstable.Node{node}
	if node.Kind == unstable.Array {
		items = nil
		for children := node.Children(); children.Next(); {
			items = append(items, children.Node())
		}
	}
	var values []string
	for _, item := range items {
		switch item.Kind {
		case unstable.InlineTable:
			if node.Kind == unstable.Array && slices.Equal(key, []string{armKey}) {
				r.add(armKey, "")
			}
			for pairs := item.Children(); pairs.Next(); {
				if err := r.value(r.key(key, pairs.Node()), pairs.Node().Value()); err != nil {
					return err
				}
			}
		case unstable.Array:
			return fmt.Errorf("%s holds a list within a list; write each value in quotes", strings.Join(key, "."))
		case unstable.Integer:
			values = append(values, strings.ReplaceAll(string(item.Data), "_", ""))
		default:
			values = append(values, string(item.Data))
		}
	}
	if len(values) == 0 && len(items) > 0 {
		return nil
	}
	return r.set(key, values, node.Kind == unstable.Array)
}

func (r *fileReader) set(key, values []string, isList bool) (err error) {
	name := strings.Join(key, ".")
	switch {
	case name == "as-root":
		return errors.New("a plan cannot give its programs root; pass --as-root yourself")
	case len(values) == 0:
		return fmt.Errorf("%s is an empty list; give it a value or take it out", name)
	case name == "command" && r.command != nil, name != armKey && name != sweepKey &&
		slices.ContainsFunc(r.flags, func(s settings.Setting) bool { return s.Flag == name }):
		return fmt.Errorf("%s is set twice; keep one", name)
	case name == "command" && isList:
		r.command = values
	case name == "command":
		r.command, err = shellquote.Split(values[0])
	case len(key) == 1:
		r.add(name, values...)
	case len(key) == 2 && key[0] == sweepKey:
		// The quotes keep a lone value whole, whatever commas it holds.
		list := values[0]
		if isList {
			list = shellquote.Join(values...) + " ''"
		}
		_, err = newArm([]setting{{key[1], "1"}})
		r.add(sweepKey, key[1]+"="+list)
	case len(key) == 2 && key[0] == armKey:
		err = r.setInArm(key[1], values, isList)
	default:
		return fmt.Errorf("there is no setting %s; the tables are [[arm]] and [sweep], and other settings go above them", name)
	}
	return err
}

func (r *fileReader) setInArm(key string, values []string, isList bool) error {
	arms, s := r.add(armKey), setting{key, values[0]}
	switch {
	case len(arms) == 0:
		return errors.New("an arm's settings go in a table that starts with [[arm]]")
	case isList && key != "command":
		return fmt.Errorf("an arm has one %s; a list of values goes in [sweep]", key)
	case isList:
		s.value = shellquote.Join(values...)
	}
	if _, err := newArm([]setting{s}); err != nil {
		return err
	}
	last := &arms[len(arms)-1]
	*last = strings.TrimSpace(*last + " " + shellquote.Join(key+"="+s.value))
	return nil
}
