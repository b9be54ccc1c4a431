package analysis

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// addSettings finds the collector's settings in force, and warns of each that
// is not what the environment asked for.
func (r *Report) addSettings() error {
	held, err := readSettings(r.run.File, r.run.Start, r.run.End)
	if err != nil {
		return err
	}
	r.GCSettingsInForce = map[string]string{}
	var overridden []string
	for i, s := range runtimeSettings {
		if held[i] == "" {
			continue
		}
		r.GCSettingsInForce[s.variable] = held[i]
		text := r.GCSettings[s.variable]
		if asked := s.asked(text); text != "" && asked != "" && asked != held[i] {
			overridden = append(overridden, fmt.Sprintf("%s=%s was asked for, but the program had %[1]s=%[3]s. %s",
				s.variable, text, held[i], s.remedy()))
		}
	}
	if overridden != nil {
		r.warn("setting_ignored", strings.Join(overridden, ". "))
	}
	return nil
}

// assignments lists settings as NAME=VALUE, in order of name.
func assignments(settings map[string]string) (list []string) {
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		list = append(list, name+"="+settings[name])
	}
	return list
}
