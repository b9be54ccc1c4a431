package governor

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	nameStock    = "stock"
	nameCap      = "cap"
	nameMidpoint = "midpoint"
	nameSteer    = "steer"
	nameAdaptive = "adaptive"
	nameBoost    = "boost"
	nameAlways   = "always"
	nameRandom   = "random"

	viaCeiling   = "ceiling"
	viaUserspace = "userspace"
)

var names = []string{nameStock, nameCap, nameMidpoint, nameSteer, nameAdaptive, nameBoost, nameAlways, nameRandom}

// A Spec describes a policy apart from any board. The zero Spec is "stock".
type Spec struct {
	text, name string
	// The argument is a frequency, or else a fraction: of the top frequency,
	// or for adaptive of the run time.
	kHz      int
	fraction float64
	// domains holds IDs, and is nil for the policy's default.
	domains          []int
	sweep, userspace bool
}

// Parse reads NAME[:ARGUMENT][,OPTION…], such as "cap:900MHz" or
// "cap:60%,domains=0+4,sweep,via=userspace". The empty string is "stock".
func Parse(spec string) (Spec, error) {
	s, err := parse(strings.TrimSpace(spec))
	if err != nil {
		return Spec{}, fmt.Errorf("policy %q: %w", spec, err)
	}
	return s, nil
}

func parse(text string) (Spec, error) {
	fields := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r == ':' || r == ',' })
	if text == "" {
		return Spec{}, nil
	}
	for i := range fields {
		fields[i] = strings.TrimSpace(fields[i])
	}
	if len(fields) == 0 || !slices.Contains(names, fields[0]) {
		return Spec{}, errors.New("no such policy; use stock, cap:F, midpoint:F, steer:F, adaptive:BUDGET, boost, " +
			"always:F or random:F")
	}
	s, fields := Spec{text: text, name: fields[0]}, fields[1:]
	if s.name == nameStock {
		if len(fields) > 0 {
			return s, errors.New("stock only observes, and takes no argument or option")
		}
		return s, nil
	}
	argument := ""
	if len(fields) > 0 && !isOption(fields[0]) {
		argument, fields = fields[0], fields[1:]
	}
	if err := s.parseArgument(argument); err != nil {
		return s, err
	}
	if err := s.parseOptions(fields); err != nil {
		return s, err
	}
	switch {
	case s.sweep && (s.name == nameAdaptive || s.name == nameAlways || s.name == nameRandom):
		return s, errors.New("only cap, midpoint, steer and boost can be extended through sweep")
	case s.userspace && s.name == nameBoost:
		return s, errors.New("via=userspace holds the top frequency between cycles, " +
			"which leaves boost nothing to raise; leave the option out")
	case s.name == nameSteer && len(s.domains) > 1:
		return s, errors.New("steer moves workers to one domain; name only that one")
	}
	return s, nil
}

func isOption(field string) bool { return field == "sweep" || strings.Contains(field, "=") }

func (s *Spec) parseArgument(argument string) error {
	if argument == "" && s.name == nameBoost {
		argument = "100%"
	}
	digits := strings.TrimRightFunc(argument, func(r rune) bool { return r == '%' || unicode.IsLetter(r) })
	unit := argument[len(digits):]
	value, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	valid := err == nil && value > 0
	if s.name == nameAdaptive {
		if !valid || unit != "%" || value > 100 {
			return errors.New("adaptive needs the slowdown to allow, above 0% and up to 100%, as in adaptive:5%")
		}
		s.fraction = value / 100
		return nil
	}
	kHz := value * map[string]float64{"hz": 1e-3, "khz": 1, "mhz": 1e3, "ghz": 1e6}[unit]
	switch {
	case valid && unit == "%" && value <= 100:
		s.fraction = value / 100
	case valid && kHz >= 1 && kHz <= 1e9:
		s.kHz = int(math.Round(kHz))
	default:
		return fmt.Errorf("%s needs a frequency with its unit or a percentage of the top one, "+
			"as in %[1]s:1.5GHz or %[1]s:70%%", s.name)
	}
	return nil
}

func (s *Spec) parseOptions(fields []string) error {
	var seen []string
	for _, field := range fields {
		key, value, _ := strings.Cut(field, "=")
		if _, err := strconv.Atoi(field); err == nil && len(seen) > 0 && seen[len(seen)-1] == "domains" {
			key, value = "domains", field // The rest of "domains=0,4".
		} else if slices.Contains(seen, key) {
			return fmt.Errorf("option %s is given twice", key)
		}
		seen = append(seen, key)
		switch {
		case field == "sweep":
			s.sweep = true
		case key == "via" && (value == viaCeiling || value == viaUserspace):
			s.userspace = value == viaUserspace
		case key == "domains":
			for word := range strings.SplitSeq(value, "+") {
				id, err := strconv.Atoi(word)
				if err != nil || id < 0 {
					return fmt.Errorf("%q is not a domain; give the N of each cpufreq policyN, as in domains=0+4", word)
				}
				if !slices.Contains(s.domains, id) {
					s.domains = append(s.domains, id)
				}
			}
		default:
			return fmt.Errorf("unknown option %q; use domains=N[+N…], sweep, via=ceiling or via=userspace", field)
		}
	}
	return nil
}

// String returns the policy as it was written.
func (s Spec) String() string { return cmp.Or(s.text, nameStock) }

// Name returns the policy's name, such as "cap".
func (s Spec) Name() string { return cmp.Or(s.name, nameStock) }

// NeedsEdges says whether the policy must hear of cycles as they happen.
func (s Spec) NeedsEdges() bool { return s.Name() != nameStock && s.name != nameAlways }

// NeedsWorkers says whether the policy must hear of dedicated mark workers.
func (s Spec) NeedsWorkers() bool { return s.name == nameSteer }

// disturbsOndemand says whether the policy sets and lifts a ceiling again and again.
func (s Spec) disturbsOndemand() bool { return s.NeedsEdges() && s.name != nameBoost && !s.userspace }
