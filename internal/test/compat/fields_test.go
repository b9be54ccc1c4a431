package compat

import (
	"cmp"
	"reflect"
	"strings"
	"testing"
	"time"

	"leadfoot/analysis"
	"leadfoot/analysis/diff"
	"leadfoot/internal/boardfile"
	"leadfoot/internal/calibration"
	"leadfoot/internal/plan"
)

// fields returns a line for each value that t holds when it is encoded by the
// given struct tag, with its path and its type.
func fields(path string, t reflect.Type, tag string) (lines []string) {
	switch {
	case t == reflect.TypeFor[time.Time]():
		return []string{path + " time"}
	case t.Kind() == reflect.Pointer:
		if lines = fields(path, t.Elem(), tag); len(lines) > 0 {
			lines[0] += " or null"
		}
		return lines
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Array:
		return append([]string{path + " list"}, fields(path+"[]", t.Elem(), tag)...)
	case t.Kind() == reflect.Map:
		return append([]string{path + " map"}, fields(path+".*", t.Elem(), tag)...)
	case t.Kind() != reflect.Struct:
		return []string{path + " " + strings.TrimRight(t.Kind().String(), "0123456789")}
	}
	lines = []string{path + " object"}
	for f := range t.Fields() {
		switch name, options, _ := strings.Cut(f.Tag.Get(tag), ","); {
		case f.Anonymous && name == "":
			lines = append(lines, fields(path, f.Type, tag)[1:]...)
		case f.IsExported() && name != "-":
			inner := fields(path+"."+cmp.Or(name, f.Name), f.Type, tag)
			if tag == "json" && strings.Contains(options, "omit") { // Any key of a profile may be absent.
				inner[0] = strings.TrimSuffix(inner[0], " or null") + " or absent"
			}
			lines = append(lines, inner...)
		}
	}
	return lines
}

func TestPromisedFields(t *testing.T) {
	lines := fields("board_profile", reflect.TypeFor[boardfile.Profile](), "toml")
	for name, of := range map[string]reflect.Type{
		"run":         reflect.TypeFor[analysis.Report](),
		"experiment":  reflect.TypeFor[analysis.Experiment](),
		"model":       reflect.TypeFor[analysis.Model](),
		"diff":        reflect.TypeFor[diff.Report](),
		"plan":        reflect.TypeFor[plan.Plan](),
		"calibration": reflect.TypeFor[calibration.Calibration](),
	} {
		lines = append(lines, fields(name, of, "json")...)
	}
	for _, k := range kinds {
		if k.of.Kind() == reflect.Struct {
			lines = append(lines, fields("recording."+k.of.Name(), k.of, "json")...)
		}
	}
	Check(t, "testdata/fields.txt", lines)
}
