package selftest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"math"
	"regexp"
	"runtime"
	"slices"

	"leadfoot/harness/internal/equipment/doctor"
	"leadfoot/internal/caller"
	"leadfoot/internal/version"
	"leadfoot/recording"
	"leadfoot/sampler/meter"
)

// A summary is the file to attach to a report. To keep it free of anything private, it holds
// only numbers, Leadfoot's own words and the board's product name. No message goes into it,
// and no setting that the user wrote, since either may hold a path or a name.
type summary struct {
	// Format marks the file as a self-test's.
	Format   int                `json:"leadfoot_self_test"`
	Leadfoot string             `json:"leadfoot"`
	Arch     string             `json:"arch"`
	Model    string             `json:"model,omitempty"`
	Kernel   string             `json:"kernel"`
	Cores    int                `json:"cores"`
	Domains  []recording.Domain `json:"domains,omitempty"`
	// Source says that no figure is simulated. Meters has the kind of each meter.
	Source   recording.Source `json:"source"`
	Meters   []string         `json:"meters,omitempty"`
	Events   string           `json:"events,omitempty"`
	Checks   []summaryCheck   `json:"checks"`
	Warnings []string         `json:"warnings,omitempty"`
}

type summaryCheck struct {
	Topic   string       `json:"topic"`
	Level   doctor.Level `json:"level"`
	Code    string       `json:"code"`
	Figures figures      `json:"figures,omitempty"`
}

// kernelNumber leaves out the rest of a release, which whoever built the kernel chose.
var kernelNumber = regexp.MustCompile(`^\d+(\.\d+){0,2}`)

func summarise(e *evidence, checks []check, meters ...string) summary {
	s := summary{
		Format: 1, Leadfoot: version.String(), Arch: runtime.GOARCH, Model: e.board.Model,
		Kernel: kernelNumber.FindString(e.board.Kernel), Cores: e.board.Cores, Domains: e.board.Domains,
		Source: recording.NoSource,
	}
	for _, spec := range meters {
		if info, err := meter.Inspect(spec); err == nil {
			s.Meters = append(s.Meters, info.Kind)
		}
	}
	if e.loaded != nil {
		s.Source, s.Events = e.loaded.report.Source, e.loaded.report.Events
		for _, w := range e.loaded.report.Warnings {
			s.Warnings = append(s.Warnings, w.Code)
		}
		s.Warnings = slices.Compact(slices.Sorted(slices.Values(s.Warnings)))
	}
	for _, c := range checks {
		maps.DeleteFunc(c.figures, func(_ string, x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) })
		s.Checks = append(s.Checks, summaryCheck{c.Topic, c.Level, c.code, c.figures})
	}
	return s
}

func (s summary) write(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(s)
}

// newFile starts the file. It may replace the file of an earlier self-test, and no other.
func newFile(path string) (*caller.Output, error) {
	var earlier summary
	if info, err := caller.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() < 1<<20 {
		text, _ := caller.ReadFile(path)
		_ = json.Unmarshal(text, &earlier) // What cannot be read is not ours to replace.
	}
	out, err := caller.NewOutput(path, caller.OutputOptions{Replace: earlier.Format != 0})
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s exists, and is not from a self-test; name another with --self-test-file", path)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; name another place with --self-test-file", err)
	}
	return out, nil
}
