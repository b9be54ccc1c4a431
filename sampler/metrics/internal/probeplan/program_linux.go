package probeplan

import (
	"cmp"
	"debug/elf"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	"leadfoot/internal/goruntime/gcstate"
	"leadfoot/internal/goruntime/gobin"
	"leadfoot/sampler/metrics/internal/mdl"
)

// A Program is an executable as MDL sees it.
type Program struct {
	file *gobin.File
	// procedures and modules are in order of address.
	procedures []*procedure
	modules    []*module
	byName     map[string]*procedure
	byPackage  map[string]*module
	// inlined maps a function to one of those that hold a copy of it.
	inlined map[string]string
	// allocators gives the functions of which each heap object passes one.
	allocators func() ([]*procedure, error)
}

// A procedure is a function of the source. A generic one has several bodies.
type procedure struct {
	name   string
	module *module
	bodies []gobin.Func
	sites  []gobin.Sites // read when first needed
}

type module struct {
	name       string
	procedures []*procedure
}

// registers is the number of integer registers in Go's calling convention.
var registers = map[string]int64{"amd64": 9, "arm64": 16}

// NewProgram lists the functions of f, which must stay open.
func NewProgram(f *gobin.File) (*Program, error) {
	if registers[f.Arch] == 0 {
		return nil, fmt.Errorf("metrics work on amd64 and arm64, and this program is built for %s; "+
			"build it with GOARCH=arm64", f.Arch)
	}
	if err := f.CheckInlining(); err != nil {
		return nil, err
	}
	p := &Program{
		file: f, byName: map[string]*procedure{}, byPackage: map[string]*module{}, inlined: map[string]string{},
	}
	p.allocators = sync.OnceValues(p.findAllocators)
	for fn := range f.Funcs() {
		if f.Generated(fn) || f.Assembly(fn) || strings.HasPrefix(fn.Name, "go:") || fn.Name == "go.buildid" {
			continue
		}
		name := sourceName(fn.Name)
		proc := p.byName[name]
		if proc == nil {
			proc = &procedure{name: name, module: p.moduleOf(name)}
			p.byName[name], p.procedures = proc, append(p.procedures, proc)
			proc.module.procedures = append(proc.module.procedures, proc)
		}
		proc.bodies = append(proc.bodies, fn)
		for copied := range f.Inlined(fn) {
			p.inlined[sourceName(copied)] = name
		}
	}
	return p, nil
}

func (p *Program) findAllocators() ([]*procedure, error) {
	names, err := gcstate.AllocationEntries(p.file)
	if err != nil {
		return nil, err
	}
	allocators := make([]*procedure, len(names))
	for i, name := range names {
		if allocators[i], err = p.procedure(name); err != nil {
			return nil, err
		}
	}
	return allocators, nil
}

// sourceName drops type arguments, so that one name covers all instances.
func sourceName(name string) string {
	first, last := strings.IndexByte(name, '['), strings.LastIndexByte(name, ']')
	if first < 0 || last < first {
		return name
	}
	return name[:first] + name[last+1:]
}

func (p *Program) moduleOf(function string) *module {
	slash := strings.LastIndexByte(function, '/') + 1
	last, _, _ := strings.Cut(function[slash:], ".")
	// The linker escapes a dot in a path's last element, as in yaml%2ev3.
	if plain, err := url.PathUnescape(last); err == nil {
		last = plain
	}
	name := function[:slash] + last
	if p.byPackage[name] == nil {
		p.byPackage[name] = &module{name: name}
		p.modules = append(p.modules, p.byPackage[name])
	}
	return p.byPackage[name]
}

const keepOutOfLine = "mark it //go:noinline, or build with -gcflags=-l"

func (p *Program) procedure(name string) (*procedure, error) {
	name = sourceName(name)
	if proc := p.byName[name]; proc != nil {
		return proc, nil
	}
	if host, ok := p.inlined[name]; ok {
		return nil, fmt.Errorf("%s was inlined into its callers, such as %s, and has no code of its own to probe; %s",
			name, host, keepOutOfLine)
	}
	if _, ok := p.file.Func(name); ok {
		return nil, fmt.Errorf("%s is assembly or a wrapper that the compiler made, and cannot be probed; "+
			"name a Go function that calls it", name)
	}
	return nil, fmt.Errorf("the program has no function %s%s", name, cmp.Or(mdl.Suggest(name, maps.Keys(p.byName)),
		"; names are as in a traceback, such as net/http.(*Server).Serve. "+
			"A function that is never called, or that the compiler optimised away, is not in the executable"))
}

func (p *Program) module(name string) (*module, error) {
	if m := p.byPackage[name]; m != nil {
		return m, nil
	}
	return nil, fmt.Errorf("the program has no code of a package %s%s",
		name, cmp.Or(mdl.Suggest(name, maps.Keys(p.byPackage)), "; give its whole import path"))
}

func (p *Program) sitesOf(proc *procedure) ([]gobin.Sites, error) {
	for _, body := range proc.bodies[len(proc.sites):] {
		s, err := p.file.Sites(body)
		if err != nil {
			return nil, err
		}
		s.Calls = slices.DeleteFunc(s.Calls, func(c gobin.CallSite) bool { return isCompilerCall(c.Callee) })
		proc.sites = append(proc.sites, s)
	}
	return proc.sites, nil
}

// isCompilerCall picks out calls that have their own conventions or never return.
func isCompilerCall(callee string) bool {
	name, ok := strings.CutPrefix(callee, "runtime.")
	prefixes := []string{"morestack", "gcWriteBarrier", "duff", "panic", "deferreturn"}
	inRuntime := ok && slices.ContainsFunc(prefixes,
		func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	return inRuntime || strings.HasPrefix(callee, "gcWriteBarrier")
}

// runtimeEntry returns the entry of a function of the runtime, in Go or assembly.
func (p *Program) runtimeEntry(name string) (gobin.Site, error) {
	fn, ok := p.file.Func(name)
	if !ok {
		return gobin.Site{}, fmt.Errorf("the runtime of %s has no function %s, which this needs; "+
			"a newer Leadfoot may know it", p.file.GoVersion, name)
	}
	return p.file.EntrySite(fn)
}

// symbol returns the address of a global variable.
func (p *Program) symbol(name string) (addr uint64, err error) {
	f, err := elf.Open(p.file.Path())
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, f.Close()) }()
	symbols, err := f.Symbols()
	if err != nil {
		return 0, errors.New("the program is stripped, so its variables have no names; " +
			"build it without -ldflags=-s, and with go build, not go run")
	}
	var names []string
	for _, s := range symbols {
		if elf.ST_TYPE(s.Info) != elf.STT_OBJECT {
			continue
		}
		if s.Name == name {
			return s.Value, nil
		}
		names = append(names, s.Name)
	}
	return 0, fmt.Errorf("the program has no variable %s%s", name, mdl.Suggest(name, slices.Values(names)))
}
