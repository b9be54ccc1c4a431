package diff

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"leadfoot/analysis"
	"leadfoot/internal/plan"
)

// cutArm splits DIR:ARM or DIR/ARM, where either part may hold those characters
// too. A name that exists can only be an experiment's folder, without an arm.
func cutArm(name string, exists bool) (dir, arm string, ok bool) {
	isExperiment := func(dir string) bool {
		_, err := os.Stat(filepath.Join(dir, plan.File))
		return err == nil
	}
	if exists {
		return name, "", isExperiment(name)
	}
	for i := len(name) - 1; i > 0; i-- {
		if (name[i] == ':' || os.IsPathSeparator(name[i])) && isExperiment(name[:i]) {
			return name[:i], name[i+1:], true
		}
	}
	return "", "", false
}

// armFiles returns the recordings of an arm's runs that count.
func armFiles(dir, arm string) (paths []string, err error) {
	e, err := analysis.AnalyzeExperiment(dir)
	if err != nil {
		return nil, err
	}
	var arms []string
	for _, a := range e.Arms {
		arms = append(arms, a.Name)
	}
	if !slices.Contains(arms, arm) {
		return nil, fmt.Errorf("%s is an experiment; name one of its arms, as in %s:%s. It has: %s",
			dir, dir, arms[0], strings.Join(arms, ", "))
	}
	for _, t := range e.Trials {
		if t.Arm == arm && t.LeftOutReason == "" {
			paths = append(paths, filepath.Join(dir, t.File))
		}
	}
	if paths == nil {
		return nil, fmt.Errorf("no run of the arm %s counts; \"leadfoot report %s\" says why", arm, dir)
	}
	return paths, nil
}
