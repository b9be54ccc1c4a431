package compat

import (
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// A module holds the compiler's view of our packages.
type module struct {
	types.Importer
	public []*types.Package
}

var loadModule = sync.OnceValues(func() (m module, err error) {
	list := exec.Command("go", "list", "-export", "-deps", "-f", `{{if ne .Name "main"}}{{.ImportPath}} {{.Export}}{{end}}`, "leadfoot/...")
	list.Stderr = os.Stderr
	out, err := list.Output()
	if err != nil {
		return m, fmt.Errorf("go list: %w", err)
	}
	files := map[string]string{}
	for line := range strings.Lines(string(out)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		files[path] = file
	}
	m.Importer = importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(files[path]) })
	for path := range files {
		if strings.HasPrefix(path, "leadfoot/") && !isInternal(path) {
			p, err := m.Import(path)
			if err != nil {
				return m, err
			}
			// Reading its folder tells the go command what a cached result depends on.
			if _, err := os.ReadDir("../../" + strings.TrimPrefix(path, "leadfoot/")); err != nil {
				return m, err
			}
			m.public = append(m.public, p)
		}
	}
	return m, nil
})

func isInternal(path string) bool { return slices.Contains(strings.Split(path, "/"), "internal") }

// A surface is what packages export: a line for each name, and the types in it
// that a user cannot name, or that would bind us to another module's releases.
type surface struct {
	lines, leaks []string
	// name is the one being described.
	name string
}

func surfaceOf(packages ...*types.Package) *surface {
	s := &surface{}
	for _, p := range packages {
		for _, name := range p.Scope().Names() {
			if o := p.Scope().Lookup(name); o.Exported() {
				s.addObject(strings.TrimPrefix(p.Path(), "leadfoot/")+"."+name, o)
			}
		}
	}
	return s
}

func (s *surface) add(name, what string, t types.Type) {
	s.name = name
	s.lines = append(s.lines, name+" "+what+s.spell(t))
}

func (s *surface) addObject(name string, o types.Object) {
	switch o := o.(type) {
	case *types.Const:
		value := o.Val().ExactString() + " "
		if name == "recording.Format" || name == "sampler.Interval" {
			value = "" // These describe the release at hand.
		}
		s.add(name, "const "+value, o.Type())
	case *types.Var:
		s.add(name, "var ", o.Type())
	case *types.Func:
		s.add(name, "", o.Type())
	case *types.TypeName:
		if o.IsAlias() {
			s.add(name, "type = ", types.Unalias(o.Type()))
		} else {
			s.addType(name, o.Type())
		}
	}
}

// addType gives a struct a line for each member, since it may gain more. An
// interface may not, and so stands on one line.
func (s *surface) addType(name string, t types.Type) {
	if fields, ok := t.Underlying().(*types.Struct); ok {
		s.lines = append(s.lines, name+" type struct")
		for f := range fields.Fields() {
			if f.Embedded() {
				s.add(name+"."+f.Name(), "embedded ", f.Type())
			} else if f.Exported() {
				s.add(name+"."+f.Name(), "field ", f.Type())
			}
		}
	} else {
		s.add(name, "type ", t.Underlying())
	}
	ofValue := types.NewMethodSet(t)
	for m := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		switch o := m.Obj(); {
		case !o.Exported():
		case ofValue.Lookup(o.Pkg(), o.Name()) != nil:
			s.add(name+"."+o.Name(), "method ", o.Type())
		default:
			s.add(name+"."+o.Name(), "pointer method ", o.Type())
		}
	}
}

// spell writes a type without the names of parameters, which may change.
func (s *surface) spell(t types.Type) string {
	switch t := t.(type) {
	case *types.Alias:
		return s.spellName(t.Obj(), t.TypeArgs())
	case *types.Named:
		return s.spellName(t.Obj(), t.TypeArgs())
	case *types.Pointer:
		return "*" + s.spell(t.Elem())
	case *types.Slice:
		return "[]" + s.spell(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), s.spell(t.Elem()))
	case *types.Map:
		return "map[" + s.spell(t.Key()) + "]" + s.spell(t.Elem())
	case *types.Chan:
		return map[types.ChanDir]string{types.SendRecv: "chan ", types.SendOnly: "chan<- ", types.RecvOnly: "<-chan "}[t.Dir()] + s.spell(t.Elem())
	case *types.Signature:
		return s.spellFunc(t)
	case *types.Interface:
		var members []string
		for e := range t.EmbeddedTypes() {
			members = append(members, s.spell(e))
		}
		for m := range t.ExplicitMethods() {
			if m.Exported() {
				members = append(members, m.Name()+" "+s.spell(m.Type()))
			} else if !slices.Contains(members, "unexported methods") {
				members = append(members, "unexported methods")
			}
		}
		return "interface{" + strings.Join(members, "; ") + "}"
	case *types.Basic, *types.TypeParam:
		return t.String()
	}
	s.leaks = append(s.leaks, s.name+": "+t.String()) // A struct or a union needs a name.
	return t.String()
}

func (s *surface) spellName(o *types.TypeName, arguments *types.TypeList) string {
	if o.Pkg() == nil {
		return o.Name()
	}
	name := strings.TrimPrefix(o.Pkg().Path(), "leadfoot/") + "." + o.Name()
	if first, _, _ := strings.Cut(o.Pkg().Path(), "/"); !o.Exported() || isInternal(o.Pkg().Path()) || strings.Contains(first, ".") {
		s.leaks = append(s.leaks, s.name+": "+name)
	}
	var spelt []string
	for t := range arguments.Types() {
		spelt = append(spelt, s.spell(t))
	}
	return name + bracketed(spelt)
}

func (s *surface) spellFunc(f *types.Signature) string {
	list := func(vars *types.Tuple) string {
		var spelt []string
		for v := range vars.Variables() {
			spelt = append(spelt, s.spell(v.Type()))
		}
		return strings.Join(spelt, ", ")
	}
	var generic []string
	for p := range f.TypeParams().TypeParams() {
		generic = append(generic, p.String()+" "+s.spell(p.Constraint()))
	}
	parameters := list(f.Params())
	if f.Variadic() {
		parameters += "..."
	}
	return strings.TrimSuffix(fmt.Sprintf("func%s(%s) (%s)", bracketed(generic), parameters, list(f.Results())), " ()")
}

func bracketed(list []string) string {
	if list == nil {
		return ""
	}
	return "[" + strings.Join(list, ", ") + "]"
}

func TestPromisedNames(t *testing.T) {
	m, err := loadModule()
	must(t, err)
	s := surfaceOf(m.public...)
	for _, leak := range s.leaks {
		t.Errorf("a public name uses a type that is neither public and ours nor Go's own: %s", leak)
	}
	if !t.Failed() {
		Check(t, "testdata/names.txt", s.lines)
	}
}

func TestLeaksAreFound(t *testing.T) {
	const source = `package leaky
import ("iter"; "time"; "gonum.org/v1/gonum/mat"; "leadfoot/internal/plan")
type hidden struct{ Promoted int }
type Alias = plan.Arm
type Box struct { hidden; Field map[string][]*plan.Plan; Fine time.Time; private plan.Plan }
func (*Box) Method(func(iter.Seq[plan.Arm])) {}
type Doer interface { Do() chan hidden }
var Foreign *mat.Dense
func Result() (p plan.Plan) { return }`
	m, err := loadModule()
	must(t, err)
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "", source, 0)
	must(t, err)
	p, err := (&types.Config{Importer: m}).Check("leadfoot/leaky", files, []*ast.File{file}, nil)
	must(t, err)
	want := []string{
		"leaky.Alias: internal/plan.Arm",
		"leaky.Box.hidden: leaky.hidden",
		"leaky.Box.Field: internal/plan.Plan",
		"leaky.Box.Method: internal/plan.Arm",
		"leaky.Doer: leaky.hidden",
		"leaky.Foreign: gonum.org/v1/gonum/mat.Dense",
		"leaky.Result: internal/plan.Plan",
	}
	if diff := cmp.Diff(want, surfaceOf(p).leaks); diff != "" {
		t.Error(diff)
	}
}

func TestEveryKindOfEventIsKnownHere(t *testing.T) {
	m, err := loadModule()
	must(t, err)
	p, err := m.Import("leadfoot/recording")
	must(t, err)
	event, _ := p.Scope().Lookup("Event").Type().Underlying().(*types.Interface)
	var declared, known []string
	for _, name := range p.Scope().Names() {
		if o, ok := p.Scope().Lookup(name).(*types.TypeName); ok && !types.IsInterface(o.Type()) && types.Implements(o.Type(), event) {
			declared = append(declared, name)
		}
	}
	for _, k := range kinds {
		known = append(known, k.of.Name())
	}
	if diff := cmp.Diff(declared, slices.Sorted(slices.Values(known))); diff != "" {
		t.Errorf("add a new event to kinds, and a recording that holds one to testdata (-declared +known):\n%s", diff)
	}
}
