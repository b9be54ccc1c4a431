package mdl

// MaxNesting bounds the depth of statements, and that of expressions, whose
// intermediate values must fit a BPF program's stack.
const MaxNesting = 32

// A File holds definitions.
type File struct {
	Metrics     []*Metric
	Constraints []*Constraint
	Lists       []*ResourceList
}

// A Name is an identifier and where it stands.
type Name struct {
	Text string
	Pos  Pos
}

// Kind is what a metric accumulates.
type Kind string

// The kinds of a base, of a replacing constraint and of a variable.
const (
	Counter      Kind = "counter"
	WallTimer    Kind = "wallTimer"
	ProcessTimer Kind = "processTimer"
	EnergyTimer  Kind = "energyTimer"
	Void         Kind = "void"
)

// A Metric says what to measure. Its own variable has the name ID.
type Metric struct {
	ID Name
	// Display is the name for reports.
	Display, Units string
	// PerSecond is "unitsType normalized", Sampled is "style SampledFunction"
	// and Hidden is "mode developer".
	PerSecond, Sampled, Hidden bool
	// Aggregate is sum, avg, min or max.
	Aggregate string
	Counters  []Name
	// Uses names top-level constraints. Replacements are the metric's own.
	Uses         []Name
	Replacements []*Constraint
	Kind         Kind
	Body         []Statement
}

// A Path says which resources a constraint narrows a metric to.
type Path string

// The paths. Each matches a focus one level below it.
const (
	PackagePath  Path = "/Code"
	FunctionPath Path = "/Code/*"
	PhasePath    Path = "/GC"
)

// A Constraint narrows a metric to a resource. An ordinary one has a flag with
// the name ID. A replacing one has the Kind of the body that it stands in for.
type Constraint struct {
	ID      Name
	Path    Path
	Default bool
	Kind    Kind
	Body    []Statement
}

// A ResourceList is a named list of constants.
type ResourceList struct {
	ID Name
	// Of is the type of an item. Procedures and modules are written as strings.
	Of    Type
	Items []*Expr
	// Optional is "library true": items that the program lacks are passed over.
	Optional bool
}

// A Statement is a [*Foreach], an [*If] or a [*Request].
type Statement interface{ statement() }

// Foreach repeats its body for each item of a list.
type Foreach struct {
	Variable Name
	List     *Expr
	Body     []Statement
}

// If keeps its body when the condition is not zero.
type If struct {
	Condition *Expr
	Body      []Statement
}

// A Request puts a snippet at a point.
type Request struct {
	Pos                        Pos
	Prepend, Post, Constrained bool
	Point                      *Expr
	Snippet                    []Action
}

func (*Foreach) statement() {}
func (*If) statement()      {}
func (*Request) statement() {}

// Verb is what an action does to its variable.
type Verb uint8

// The verbs. Subtraction adds a negated value.
const (
	Set Verb = iota
	Add
	Start
	Stop
)

// An Action changes a variable of the given kind. Condition may be nil, and
// Value is nil for a timer.
type Action struct {
	Condition *Expr
	Verb      Verb
	Kind      Kind
	Variable  Name
	Value     *Expr
}

// Form is the shape of an expression.
type Form uint8

// The forms, with what Text and Operands hold.
const (
	IntLiteral    Form = iota // Value
	StringLiteral             // Text
	Identifier                // Text
	Field                     // Operands[0].Text
	Index                     // Operands[0][Operands[1]]
	Call                      // Text(Operands...)
	Operation                 // one or two Operands and the operator Text
)

// An Expr is an expression.
type Expr struct {
	Pos      Pos
	Form     Form
	Text     string
	Value    int64
	Operands []*Expr

	depth int
}
