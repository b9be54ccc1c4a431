// Package spec parses a meter's name, KIND[:key=value,…].
package spec

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Spec hands out a meter's settings by key. A getter that meets a bad value
// returns the default and leaves the complaint for [Spec.Err].
type Spec struct {
	Kind   string
	values map[string]string
	asked  []string
	errs   []error
}

// RestKey is the key whose value is all the rest of the text, commas included.
const RestKey = "run"

var restSetting = regexp.MustCompile(`(?is)(?:^|,)\s*` + RestKey + `\s*=(.*)`)

// Parse splits text into its kind and settings.
func Parse(text string) (*Spec, error) {
	kind, rest, _ := strings.Cut(text, ":")
	s := &Spec{Kind: strings.ToLower(strings.TrimSpace(kind)), values: map[string]string{}}
	if at := restSetting.FindStringSubmatchIndex(rest); at != nil {
		s.values[RestKey], rest = strings.TrimSpace(rest[at[2]:]), rest[:at[0]]
	}
	for item := range strings.SplitSeq(rest, ",") {
		if item = strings.TrimSpace(item); item == "" {
			continue
		}
		key, value, _ := strings.Cut(item, "=")
		key, value = strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)
		if value == "" && s.Kind == "command" {
			return nil, errors.New("write run= before the program, and put it last, " +
				"as in command:watts=Power,run=./plug")
		}
		if key == "" || value == "" {
			return nil, fmt.Errorf("%q is not key=value; commas separate settings, so write decimals with a point",
				item)
		}
		if _, twice := s.values[key]; twice {
			return nil, fmt.Errorf("%s is set twice", key)
		}
		s.values[key] = value
	}
	return s, nil
}

// Has reports whether key is set, and makes it a known key.
func (s *Spec) Has(key string) bool {
	if !slices.Contains(s.asked, key) {
		s.asked = append(s.asked, key)
	}
	_, ok := s.values[key]
	return ok
}

// Fail records a complaint.
func (s *Spec) Fail(complaint string) { s.errs = append(s.errs, errors.New(complaint)) }

// Require complains if key is not set. what describes it, with an example.
func (s *Spec) Require(key, what string) {
	if !s.Has(key) {
		s.Fail(key + " is missing: " + what)
	}
}

// Reject complains that key's value is not what is wanted.
func (s *Spec) Reject(key, want string) {
	s.Fail(fmt.Sprintf("%s=%s: want %s", key, s.values[key], want))
}

// Text returns key's value as written.
func (s *Spec) Text(key, fallback string) string {
	if !s.Has(key) {
		return fallback
	}
	return s.values[key]
}

// Choice returns the index of key's value among choices, or else 0.
func (s *Spec) Choice(key string, choices ...string) int {
	i := slices.Index(choices, strings.ToLower(s.Text(key, choices[0])))
	if i < 0 {
		s.Reject(key, "one of "+strings.Join(choices, ", "))
	}
	return max(i, 0)
}

// Int returns a whole number from low to high, written in decimal or after 0x.
func (s *Spec) Int(key string, fallback, low, high int) int {
	if !s.Has(key) {
		return fallback
	}
	digits, base := strings.ToLower(s.values[key]), 10
	if hex, ok := strings.CutPrefix(digits, "0x"); ok {
		digits, base = hex, 16
	}
	n, err := strconv.ParseInt(digits, base, 0)
	if err != nil || int(n) < low || int(n) > high {
		if key == "addr" {
			s.Reject(key, fmt.Sprintf("an address from %#x to %#x", low, high))
		} else {
			s.Reject(key, fmt.Sprintf("a whole number from %d to %d", low, high))
		}
		return fallback
	}
	return int(n)
}

// Float returns a number from low to high. It may be followed by the prefix m
// and by unit, as in "5.1V" and "10mohm".
func (s *Spec) Float(key, unit string, fallback, low, high float64) float64 {
	if !s.Has(key) {
		return fallback
	}
	digits, milli := strings.CutSuffix(strings.TrimSuffix(strings.ToLower(s.values[key]), strings.ToLower(unit)), "m")
	x, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if milli {
		x /= 1000
	}
	if err != nil || math.IsNaN(x) || x < low || x > high {
		s.Reject(key, strings.TrimSpace(fmt.Sprintf("a number from %g to %g %s", low, high, unit)))
		return fallback
	}
	return x
}

// Duration returns a time from low to high, such as "250us".
func (s *Spec) Duration(key string, fallback, low, high time.Duration) time.Duration {
	if !s.Has(key) {
		return fallback
	}
	d, err := time.ParseDuration(s.values[key])
	if err != nil || d < low || d > high {
		s.Reject(key, fmt.Sprintf("a time with its unit, from %v to %v", low, high))
		return fallback
	}
	return d
}

// Err returns every complaint, among them the keys that nobody asked for.
func (s *Spec) Err() error {
	var unknown []error
	for _, key := range slices.Sorted(maps.Keys(s.values)) {
		if !slices.Contains(s.asked, key) {
			known := strings.Join(slices.Sorted(slices.Values(s.asked)), ", ")
			unknown = append(unknown, fmt.Errorf("%s has no setting %q; it takes %s", s.Kind, key, known))
		}
	}
	return errors.Join(append(unknown, s.errs...)...)
}

// Refuse complains of the kind itself, whatever its settings are.
func (s *Spec) Refuse(complaint string) {
	clear(s.values)
	s.Fail(complaint)
}
