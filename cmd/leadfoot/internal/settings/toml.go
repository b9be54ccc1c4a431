package settings

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"leadfoot/internal/caller"
	"leadfoot/internal/text/textfile"
)

// An entry is a key of a TOML file with its values, or the start of a table.
type entry struct {
	// key is the whole key, with the names of the tables around it.
	key []string
	// where is the file and line.
	where  string
	values []string
	// isList is set if the values, or the inline table, stand in a list.
	isList bool
	// isTable is set at the start of a table, and inBraces if that is an inline table.
	isTable, inBraces bool
	// foreign is as in [Setting].
	foreign string
}

// readFile returns a file's text, and why another user may have written it.
func readFile(path string) (text []byte, foreign string, err error) {
	file, err := caller.Open(path)
	if err != nil {
		return nil, "", err
	}
	defer file.Close() //nolint:errcheck // It is only read.
	// The file that is open counts, since another may have had its name a moment ago.
	info, err := file.Stat()
	link, linkErr := caller.Lstat(path)
	if err = errors.Join(err, linkErr); err != nil {
		return nil, "", err
	}
	text, err = textfile.ReadAll(file)
	return text, cmp.Or(caller.OthersMayChange(file, link), caller.OthersMayChange(file, info)), err
}

// walk calls visit for each entry of a file, in order, and adds the file and line to any error. It uses the
// library's parser, because its decoder keeps neither the order of keys nor their lines.
func walk(path string, visit func(entry) error) error {
	text, foreign, err := readFile(path)
	if err != nil {
		return err
	}
	w := &walker{path: path, where: path, visit: func(e entry) error { e.foreign = foreign; return visit(e) }}
	w.parser.Reset(text)
	var table []string
	for err == nil && w.parser.NextExpression() {
		if node := w.parser.Expression(); node.Kind == unstable.KeyValue {
			err = w.keyValue(table, node)
		} else {
			table = w.key(nil, node)
			err = w.visit(entry{key: table, where: w.where, isTable: true})
		}
	}
	if bad, ok := errors.AsType[*unstable.ParserError](w.parser.Error()); ok {
		if len(bad.Highlight) > 0 {
			w.locate(w.parser.Range(bad.Highlight))
		}
		err = fmt.Errorf(`%s; write settings as name = "value", with straight quotes`, bad.Message)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", w.where, err)
	}
	return nil
}

type walker struct {
	path, where string
	parser      unstable.Parser
	visit       func(entry) error
}

func (w *walker) locate(at unstable.Range) {
	w.where = fmt.Sprintf("%s:%d", w.path, w.parser.Shape(at).Start.Line)
}

func (w *walker) key(table []string, node *unstable.Node) []string {
	key := slices.Clone(table)
	for parts := node.Key(); parts.Next(); {
		w.locate(parts.Node().Raw)
		key = append(key, string(parts.Node().Data))
	}
	return key
}

func (w *walker) keyValue(table []string, node *unstable.Node) error {
	key, items := w.key(table, node), []*unstable.Node{node.Value()}
	e := entry{key: key, where: w.where, isList: items[0].Kind == unstable.Array}
	if e.isList {
		items = children(items[0])
	}
	for _, item := range items {
		switch item.Kind {
		case unstable.InlineTable:
			if err := w.inlineTable(e, item); err != nil {
				return err
			}
		case unstable.Array:
			return fmt.Errorf("%s holds a list within a list; write each value in quotes", strings.Join(key, "."))
		case unstable.Integer:
			e.values = append(e.values, strings.ReplaceAll(string(item.Data), "_", ""))
		default:
			e.values = append(e.values, string(item.Data))
		}
	}
	if onlyTables := len(e.values) == 0 && len(items) > 0; onlyTables {
		return nil
	}
	return w.visit(e)
}

func (w *walker) inlineTable(e entry, table *unstable.Node) error {
	e.isTable, e.inBraces = true, true
	if err := w.visit(e); err != nil {
		return err
	}
	for _, pair := range children(table) {
		if err := w.keyValue(e.key, pair); err != nil {
			return err
		}
	}
	return nil
}

func children(node *unstable.Node) (all []*unstable.Node) {
	for each := node.Children(); each.Next(); {
		all = append(all, each.Node())
	}
	return all
}

// flagName returns a key as the command line spells it.
func flagName(key string) string { return strings.ReplaceAll(strings.ToLower(key), "_", "-") }
