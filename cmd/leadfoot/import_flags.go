package main

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// measurePattern takes a decimal comma, except in 1,000, where it could also mark thousands.
var measurePattern = regexp.MustCompile(`^(\d+,\d\d?|[\d.]+(?:e[-+]?\d+)?) *([a-z]*)$`)

// measureFlag sets to from a positive number with one of the units, which are
// in lower case. want describes such a value.
func measureFlag(to *float64, units map[string]float64, want string) func(string) error {
	return func(s string) error {
		if m := measurePattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(s))); m != nil {
			x, err := strconv.ParseFloat(strings.Replace(m[1], ",", ".", 1), 64)
			if *to = x * units[m[2]]; err == nil && *to > 0 {
				return nil
			}
		}
		return errors.New("want " + want)
	}
}

// parseSeconds reads a duration, in seconds if it has no unit.
func parseSeconds(s string) (time.Duration, error) {
	if _, err := strconv.ParseFloat(s, 64); err == nil {
		s += "s"
	}
	d, err := time.ParseDuration(strings.ReplaceAll(s, " ", ""))
	if err != nil {
		return 0, errors.New("want a time such as 2.5s, 300ms or 1m30s")
	}
	return d, nil
}
