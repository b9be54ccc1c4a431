package plan

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// A Program is one member of a suite.
type Program struct {
	Name    string   `json:"name"`
	Command []string `json:"command"`
}

var programName = regexp.MustCompile(`^[\pL\pN][\pL\pN_.+-]*$`)

// ParsePrograms reads the programs of a suite, each written as NAME=COMMAND.
func ParsePrograms(specs []string) (programs []Program, err error) {
	for _, spec := range specs {
		name, line, _ := strings.Cut(spec, "=")
		command, err := shellquote.Split(line)
		switch {
		case err != nil:
			return nil, fmt.Errorf("program %q: %w", spec, err)
		case len(command) == 0:
			return nil, fmt.Errorf("program %q is not NAME=COMMAND; write it as in --program 'sort=./sort -n 10'", spec)
		case !programName.MatchString(name) || len([]rune(name)) > 40:
			return nil, fmt.Errorf("%q cannot name a program; use one word of at most 40 letters and digits", name)
		case slices.ContainsFunc(programs, func(p Program) bool { return p.Name == name }):
			return nil, fmt.Errorf("two programs are named %q; give one another name", name)
		}
		programs = append(programs, Program{name, command})
	}
	return programs, nil
}

// SetArms gives the plan its arms. In a suite, each program gets all of them.
func (p *Plan) SetArms(arms []Arm) error {
	if p.Arms = arms; len(p.Programs) == 0 {
		return nil
	}
	if len(arms)*len(p.Programs) > maxArms {
		return fmt.Errorf("%d programs with %d arms each are too many; use at most %d arms in all",
			len(p.Programs), len(arms), maxArms)
	}
	p.Arms = nil
	for _, program := range p.Programs {
		for _, a := range arms {
			if len(a.Command) > 0 {
				return fmt.Errorf("the arm %q has a command, which would replace every program of the suite; "+
					"give that command with --program", a.Name)
			}
			a.Program = program.Name
			p.Arms = append(p.Arms, a)
		}
	}
	return nil
}

// CommonArms returns the arms that every program has. Without a suite, those are all the arms.
func (p *Plan) CommonArms() []Arm {
	arms := slices.Clone(p.Arms[:len(p.Arms)/max(len(p.Programs), 1)])
	for i := range arms {
		arms[i].Program = ""
	}
	return arms
}

// Label names the arm, and in a suite also its program.
func (a Arm) Label() string {
	if a.Program == "" {
		return a.Name
	}
	return a.Name + " of " + a.Program
}

// checkSuite holds a stored plan to the order that [Plan.SetArms] makes.
func (p *Plan) checkSuite() error {
	if len(p.Programs) == 0 {
		return nil
	}
	each := len(p.CommonArms())
	if each*len(p.Programs) != len(p.Arms) {
		return errUnevenSuite
	}
	for i, a := range p.Arms {
		program := p.Programs[i/each]
		if a.Program != program.Name || a.Name != p.Arms[i%each].Name || len(program.Command) == 0 {
			return errUnevenSuite
		}
	}
	return nil
}

var errUnevenSuite = errors.New("the programs do not all have a command and the same arms")
