// Package metrics measures what users describe in MDL, Paradyn's Metric
// Description Language, in a running Go program. [Load] reads and checks the
// descriptions. Pass the [Set] that it returns in harness.Options.Metrics.
//
// docs/mdl.md describes the language.
package metrics

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"leadfoot/internal/caller"
	"leadfoot/internal/text/textfile"
	"leadfoot/sampler/metrics/internal/mdl"
	"leadfoot/sampler/metrics/internal/probeplan"
)

//go:embed library.mdl
var library string

// A Request says what to measure.
type Request struct {
	// Files hold MDL.
	Files []string
	// Names picks metrics from the files and the built-in library. Of a file
	// from which it picks none, all are measured unless their mode is developer.
	Names []string
	// Foci narrow the metrics, as in "package=encoding/json,phase=mark". Each
	// metric is measured for each focus. None means the whole program.
	Foci []string
	// Budget is the share of one core that a metric's probes may cost before it
	// is taken out. Zero is no limit.
	Budget float64
}

// A Set is checked metrics, ready for any program.
type Set struct {
	definitions *mdl.Definitions
	metrics     []*mdl.Metric
	foci        []probeplan.Focus
	budget      float64
	written     written
}

// written is a request with the text of its files, from which another machine can make the same [Set].
type written struct {
	Request
	Sources []mdl.Source
}

// MarshalBinary encodes the set for another process of the same build.
func (s *Set) MarshalBinary() ([]byte, error) { return json.Marshal(s.written) }

// UnmarshalBinary reads what [Set.MarshalBinary] wrote.
func (s *Set) UnmarshalBinary(data []byte) error {
	if err := json.Unmarshal(data, &s.written); err != nil {
		return err
	}
	return s.check()
}

// Load reads and checks a request. An error in a file gives its line and column.
func Load(r Request) (*Set, error) {
	s := &Set{written: written{Request: r}}
	for _, path := range r.Files {
		text, err := read(path)
		if err != nil {
			return nil, err
		}
		s.written.Sources = append(s.written.Sources, mdl.Source{Name: path, Text: text})
	}
	if err := s.check(); err != nil {
		return nil, err
	}
	return s, nil
}

// check fills the set in from what was written.
func (s *Set) check() error {
	builtIn, err := mdl.Parse(mdl.Source{Name: "built-in library", Text: library})
	if err != nil {
		return err
	}
	files := make([]*mdl.File, len(s.written.Sources))
	for i, source := range s.written.Sources {
		if files[i], err = mdl.Parse(source); err != nil {
			return err
		}
	}
	s.budget = s.written.Budget
	if s.definitions, err = mdl.Check(builtIn, files...); err != nil {
		return err
	}
	if err := s.choose(s.written.Names, files); err != nil {
		return err
	}
	return s.focus(s.written.Foci)
}

func read(path string) (string, error) {
	const most = 1 << 20
	if info, err := caller.Stat(path); err == nil && info.Size() > most {
		return "", fmt.Errorf("%s is over 1 MB, which is too large for a file of MDL", path)
	}
	text, err := textfile.Read(path)
	if err != nil {
		return "", fmt.Errorf("reading MDL: %w; a built-in metric is named with --metric", err)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), nil
}

func (s *Set) choose(names []string, files []*mdl.File) error {
	all := s.definitions.Metrics
	known := strings.Join(slices.Sorted(maps.Keys(all)), ", ")
	for _, name := range names {
		if all[name] == nil {
			return fmt.Errorf("there is no metric %q; choose from %s", name, known)
		}
		if !slices.Contains(s.metrics, all[name]) {
			s.metrics = append(s.metrics, all[name])
		}
	}
	for _, f := range files {
		picked := slices.ContainsFunc(f.Metrics, func(m *mdl.Metric) bool { return slices.Contains(names, m.ID.Text) })
		for _, m := range f.Metrics {
			if !picked && !m.Hidden {
				s.metrics = append(s.metrics, m)
			}
		}
	}
	if len(s.metrics) == 0 {
		return fmt.Errorf(
			"no metric is asked for; define one in a file for --metrics, or pass --metric with one of %s", known)
	}
	return nil
}

func (s *Set) focus(texts []string) error {
	for _, text := range texts {
		f, err := probeplan.ParseFocus(text)
		if err != nil {
			return err
		}
		for _, m := range s.metrics {
			if _, err := f.Match(s.definitions, m); err != nil {
				return err
			}
		}
		if !slices.Contains(s.foci, f) {
			s.foci = append(s.foci, f)
		}
	}
	if s.foci == nil {
		s.foci = []probeplan.Focus{{}}
	}
	return nil
}
