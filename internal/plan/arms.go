package plan

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"leadfoot/internal/runtimes"
)

type setting struct{ key, value string }

// Arms returns the baseline, then an arm for each spec, then one for each
// combination of the sweeps' values, then the controls if they are wanted.
// stepsKHz are the frequencies that a swept policy such as "cap:all" stands for.
func Arms(specs, sweeps []string, controls bool, stepsKHz []int) ([]Arm, error) {
	arms := []Arm{{Name: Baseline}}
	for _, spec := range specs {
		a, err := parseArm(spec)
		if err != nil {
			return nil, fmt.Errorf("arm %q: %w", spec, err)
		}
		arms = append(arms, a)
	}
	combinations := [][]setting{nil}
	for _, sweep := range sweeps {
		values, err := parseSweep(sweep, stepsKHz)
		if err != nil {
			return nil, fmt.Errorf("sweep %q: %w", sweep, err)
		}
		if len(combinations)*len(values) > maxArms {
			return nil, fmt.Errorf("the sweeps make more than %d arms; sweep fewer values", maxArms)
		}
		var longer [][]setting
		for _, c := range combinations {
			for _, v := range values {
				longer = append(longer, append(slices.Clip(c), v))
			}
		}
		combinations = longer
	}
	for _, c := range combinations {
		if c == nil {
			continue
		}
		a, err := newArm(c)
		if err != nil {
			return nil, fmt.Errorf("sweep: %w", err)
		}
		arms = append(arms, a)
	}
	if controls {
		arms = append(arms, controlsFor(arms)...)
	}
	return arms, nil
}

func parseArm(spec string) (Arm, error) {
	words, err := shellquote.Split(spec)
	if err != nil {
		return Arm{}, err
	}
	if len(words) == 0 {
		return Arm{}, errors.New("it has no settings; for a second baseline, write name=again")
	}
	var settings []setting
	for _, word := range words {
		key, value, ok := strings.Cut(word, "=")
		if !ok {
			return Arm{}, fmt.Errorf("%q is not KEY=VALUE; "+
				"write settings as in policy=cap:70%% GOGC=200, and quote a value with spaces, "+
				"as in command='./app -v'", word)
		}
		settings = append(settings, setting{key, value})
	}
	return newArm(settings)
}

// CheckSetting reports what is wrong with one setting of an arm.
func CheckSetting(key, value string) error {
	_, err := newArm([]setting{{key, value}})
	return err
}

var variableName = regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`)

func newArm(settings []setting) (a Arm, err error) {
	var label []string
	for i, s := range settings {
		if slices.ContainsFunc(settings[:i], func(earlier setting) bool { return earlier.key == s.key }) {
			return a, fmt.Errorf("%s is set twice; keep one", s.key)
		}
		isOption, optionErr := runtimes.Option(s.key, s.value)
		switch {
		case isOption || variableName.MatchString(s.key):
			if err := cmp.Or(optionErr, checkVariable(s)); err != nil {
				return a, err
			}
			if a.Env == nil {
				a.Env = map[string]string{}
			}
			a.Env[s.key], label = s.value, append(label, s.key+"="+s.value)
		case !slices.Contains([]string{"name", "policy", "governor", "command"}, s.key):
			return a, fmt.Errorf("unknown setting %q; "+
				"use name, policy, governor, command, or an environment variable in upper case such as GOGC. "+
				"A JVM also has java-gc, java-heap and java-options", s.key)
		case strings.TrimSpace(s.value) == "":
			return a, fmt.Errorf("%s has no value", s.key)
		case s.key == "name":
			a.Name = s.value
		case s.key == "policy":
			a.Policy, label = s.value, append(label, s.value)
		case s.key == "governor":
			a.Governor, label = s.value, append(label, s.key+"="+s.value)
		default:
			if a.Command, err = shellquote.Split(s.value); err != nil {
				return a, fmt.Errorf("command: %w", err)
			}
			label = append(label, s.value)
		}
	}
	if a.Name = cmp.Or(a.Name, strings.Join(label, " ")); a.Name == Baseline {
		return a, errors.New("the arm named baseline always runs, with no settings; give this one another name")
	}
	return a, nil
}

// The runtime ignores a GOGC or GOMAXPROCS that it cannot read, which would
// silently make the arm a second baseline.
var runtimeVariables = map[string]struct {
	valid *regexp.Regexp
	want  string
}{
	"GOGC": {regexp.MustCompile(`^(off|-?\d{1,9}|)$`),
		"a whole percentage without the sign, such as 200, or off"},
	"GOMAXPROCS": {regexp.MustCompile(`^(0*[1-9]\d{0,8}|)$`), "a whole number from 1 up"},
	"GOMEMLIMIT": {regexp.MustCompile(`^(off|\d+(B|[KMGT]iB)?|)$`),
		"a whole number of B, KiB, MiB or GiB, such as 64MiB, or off"},
}

func checkVariable(s setting) error {
	if v, known := runtimeVariables[s.key]; known && !v.valid.MatchString(s.value) {
		return fmt.Errorf("the Go runtime cannot read %s=%s; it takes %s", s.key, s.value, v.want)
	}
	return nil
}

// policyOption matches what follows a comma within one policy.
var policyOption = regexp.MustCompile(`^(sweep|\d+|\w+=.*)$`)

// parseSweep reads KEY=VALUE,VALUE…. Values that hold commas are quoted, or set
// apart by spaces.
func parseSweep(sweep string, stepsKHz []int) ([]setting, error) {
	key, list, _ := strings.Cut(sweep, "=")
	key = strings.TrimSpace(key)
	words, err := shellquote.Split(list)
	if err != nil {
		return nil, err
	}
	if len(words) == 1 && words[0] == strings.TrimSpace(list) {
		pieces := strings.Split(words[0], ",")
		words = pieces[:1:1]
		for _, piece := range pieces[1:] {
			if key == "policy" && policyOption.MatchString(piece) {
				words[len(words)-1] += "," + piece
			} else {
				words = append(words, piece)
			}
		}
	}
	var values []setting
	for _, word := range words {
		word = strings.Trim(word, ",")
		name, argument, options := splitPolicy(word)
		switch {
		case word == "":
		case key != "policy" || argument != "all":
			values = append(values, setting{key, word})
		case len(stepsKHz) == 0:
			return nil, fmt.Errorf("%s needs a choice of frequencies, and this machine's kernel offers none; "+
				"use a board, or --board sim:pi4", word)
		default:
			for _, kHz := range stepsKHz {
				values = append(values,
					setting{key, joinPolicy(name, strconv.FormatFloat(float64(kHz)/1000, 'f', -1, 64)+"MHz", options)})
			}
		}
	}
	if len(values) == 0 || key == "name" {
		return nil, errors.New("give a setting and its values, as in GOGC=50,100,200 or policy=cap:all")
	}
	return values, nil
}

func splitPolicy(policy string) (name, argument string, options []string) {
	fields := strings.FieldsFunc(policy, func(r rune) bool { return r == ':' || r == ',' })
	if len(fields) < 2 {
		return policy, "", nil
	}
	return strings.ToLower(strings.TrimSpace(fields[0])), fields[1], fields[2:]
}

func joinPolicy(name, argument string, options []string) string {
	return strings.Join(append([]string{name + ":" + argument}, options...), ",")
}

// controlsFor gives each cap the same limit held throughout and the same limit
// at random times, and adds a second baseline.
func controlsFor(arms []Arm) []Arm {
	var controls []Arm
	for _, a := range arms {
		name, argument, options := splitPolicy(a.Policy)
		if name != "cap" {
			continue
		}
		options = slices.DeleteFunc(options, func(o string) bool { return o == "sweep" })
		for _, kind := range []string{ControlAlways, ControlRandom} {
			c := Arm{
				Policy: joinPolicy(kind, argument, options), Env: maps.Clone(a.Env), Command: a.Command, Control: kind,
				ControlOf: a.Name, Governor: a.Governor,
			}
			c.Name = strings.Replace(a.Name, a.Policy, c.Policy, 1)
			if slices.ContainsFunc(slices.Concat(arms, controls), func(b Arm) bool { return b.Name == c.Name }) {
				c.Name = a.Name + " " + kind
			}
			controls = append(controls, c)
		}
	}
	return append(controls, Arm{Name: Baseline + "-2", Control: ControlBaseline})
}
