package settings

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"leadfoot/internal/plan"
	"leadfoot/internal/runtimes"
)

// ReadPlan reads an experiment that a user wrote in TOML, and returns it as the
// command line that it stands for: the command, if it names one, and the flags.
// Each [[arm]] table is an --arm, each key of [sweep] a --sweep, and each key of [program] a --program.
func ReadPlan(path string) (command []string, flags []Setting, err error) {
	var r planReader
	if err := walk(path, r.visit); err != nil {
		return nil, nil, err
	}
	return r.command, r.flags, nil
}

const (
	armKey     = "arm"
	sweepKey   = "sweep"
	programKey = "program"
)

type planReader struct {
	where   string
	command []string
	flags   []Setting
}

func (r *planReader) visit(e entry) error {
	key := planKey(e.key)
	r.where = e.where
	if !e.isTable {
		return r.set(key, e.values, e.isList)
	}
	if slices.Equal(key, []string{armKey}) && (e.isList || !e.inBraces) {
		r.add(armKey, "")
	}
	return nil
}

// planKey gives a key its one spelling. The table [ab], as in leadfoot.toml, is
// the top, and an arm's variables may stand in a table env.
func planKey(written []string) (key []string) {
	for _, part := range written {
		switch name := flagName(part); {
		case key == nil && name == "ab", key != nil && key[0] != programKey && part == "env":
		case key != nil:
			key = append(key, part)
		case name == "arms", name == "sweeps", name == "programs":
			key = []string{strings.TrimSuffix(name, "s")}
		default:
			key = []string{name}
		}
	}
	return key
}

// add gives a flag more values, and returns all that it has.
func (r *planReader) add(flag string, values ...string) []string {
	i := slices.IndexFunc(r.flags, func(s Setting) bool { return s.Flag == flag })
	if i < 0 {
		i, r.flags = len(r.flags), append(r.flags, Setting{Command: "ab", Flag: flag, Where: r.where})
	}
	r.flags[i].Values = append(r.flags[i].Values, values...)
	return r.flags[i].Values
}

func (r *planReader) set(key, values []string, isList bool) (err error) {
	name := strings.Join(key, ".")
	isSet := slices.ContainsFunc(r.flags, func(s Setting) bool { return s.Flag == name })
	switch {
	case name == "as-root":
		return errors.New("a plan cannot give its programs root; pass --as-root yourself")
	case len(values) == 0:
		return fmt.Errorf("%s is an empty list; give it a value or take it out", name)
	case name == "command" && r.command != nil, name != armKey && name != sweepKey && isSet:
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
		if isOption, _ := runtimes.Option(key[1], ""); !isOption {
			err = plan.CheckSetting(key[1], "1")
		}
		r.add(sweepKey, key[1]+"="+list)
	case len(key) == 2 && key[0] == programKey && isList:
		r.add(programKey, key[1]+"="+shellquote.Join(values...))
	case len(key) == 2 && key[0] == programKey:
		r.add(programKey, key[1]+"="+values[0])
	case len(key) == 2 && key[0] == armKey:
		err = r.setInArm(key[1], values, isList)
	default:
		return fmt.Errorf("there is no setting %s; "+
			"the tables are [[arm]], [sweep] and [program], and other settings go above them", name)
	}
	return err
}

func (r *planReader) setInArm(key string, values []string, isList bool) error {
	arms, value := r.add(armKey), values[0]
	switch {
	case len(arms) == 0:
		return errors.New("an arm's settings go in a table that starts with [[arm]]")
	case isList && key != "command":
		return fmt.Errorf("an arm has one %s; a list of values goes in [sweep]", key)
	case isList:
		value = shellquote.Join(values...)
	}
	if err := plan.CheckSetting(key, value); err != nil {
		return err
	}
	last := &arms[len(arms)-1]
	*last = strings.TrimSpace(*last + " " + shellquote.Join(key+"="+value))
	return nil
}
