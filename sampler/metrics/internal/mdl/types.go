package mdl

import "strings"

// A Type is the type of an expression, spelt as messages need it.
type Type string

// The types. A list's type comes from [ListOf].
const (
	Int       Type = "int"
	String    Type = "string"
	Procedure Type = "procedure"
	Module    Type = "module"
	Entry     Type = "entry point"
	Return    Type = "return point"
	CallSite  Type = "call site"
	// Immediate is $start.entry, whose snippets run once as the metric goes in.
	Immediate Type = "start point"

	startType Type = "$start"
	exitType  Type = "$exit"
	cycleType Type = "$gc"
	// invalid is the type of what has been reported already.
	invalid Type = ""
)

// ListOf returns the type of a list of t.
func ListOf(t Type) Type { return "list of " + t }

func (t Type) element() (Type, bool) {
	element, ok := strings.CutPrefix(string(t), "list of ")
	return Type(element), ok
}

var builtins = map[string]Type{
	"$procedures": ListOf(Procedure), "$modules": ListOf(Module), "$machine": String,
	"$allocators": ListOf(Procedure),
	"$start":      startType, "$exit": exitType, "$gc": cycleType,
}

var fields = map[Type]map[string]Type{
	Procedure: {"name": String, "module": Module, "entry": Entry, "return": Return, "calls": ListOf(CallSite)},
	Module:    {"name": String, "funcs": ListOf(Procedure)},
	CallSite:  {"callee": String},
	startType: {"entry": Immediate},
	exitType:  {"entry": Entry},
	cycleType: {"entry": Entry, "return": Entry},
}

type signature struct {
	parameters []Type
	// live functions read the running program, and so belong in snippets.
	live bool
}

// functions all return an int.
var functions = map[string]signature{
	"hasPrefix": {[]Type{String, String}, false}, "hasSuffix": {[]Type{String, String}, false},
	"contains": {[]Type{String, String}, false},
	"int8":     {[]Type{Int}, false}, "int16": {[]Type{Int}, false}, "int32": {[]Type{Int}, false},
	"uint8": {[]Type{Int}, false}, "uint16": {[]Type{Int}, false}, "uint32": {[]Type{Int}, false},
	"readAddress": {[]Type{Int}, true}, "readSymbol": {[]Type{String}, true},
}

// selected gives the types of $constraint[0], $constraint[1] and so on.
var selected = map[Path][]Type{PackagePath: {Module}, FunctionPath: {Procedure, Module}, PhasePath: {String}}
