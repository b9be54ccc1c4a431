package diff

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"leadfoot/analysis"
	"leadfoot/analysis/internal/measure/stackprof"
	"leadfoot/internal/text/secret"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// An input is the profiles of one side, one for each run.
type input struct {
	Side
	profiles []*profile.Profile
	warnings []recording.Warning
	// partial names the recordings that hold only a part of their run.
	partial []string
	// undivided is set if a run's energy could not be divided among roles.
	undivided bool
}

// profileWarnings are the warnings of a run that also hold for its profile.
var profileWarnings = []warning.Code{
	warning.CutShort, warning.ProfileSamplesLost, warning.ProfileNoCallers, warning.ProfileCallersEstimated,
	warning.ProfileTooDeep,
}

func open(name string) (*input, error) {
	paths, err := files(name)
	if err != nil {
		return nil, err
	}
	// An arm is named after its settings, which may hold a credential.
	if dir, arm, ok := strings.Cut(name, ":"); ok {
		name = dir + ":" + secret.Mask(arm)
	}
	in := &input{Side: Side{Name: name, Runs: len(paths)}}
	for _, path := range paths {
		if err := in.read(path); err != nil {
			return nil, err
		}
	}
	return in, nil
}

// profileExtensions are those of the files that count as runs in a folder.
var profileExtensions = []string{".lfr", ".pprof", ".prof", ".pb", ".gz", ".out"}

func files(name string) (paths []string, err error) {
	info, err := os.Stat(name)
	if err == nil && !info.IsDir() {
		return []string{name}, nil
	}
	if dir, arm, ok := cutArm(name, err == nil); ok {
		return armFiles(dir, arm)
	}
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(name)
	for _, e := range entries {
		isProfile := slices.Contains(profileExtensions, strings.ToLower(filepath.Ext(e.Name())))
		if isProfile && !e.IsDir() && !strings.HasPrefix(e.Name(), ".") {
			paths = append(paths, filepath.Join(name, e.Name()))
		}
	}
	if err == nil && paths == nil {
		err = fmt.Errorf("%s holds no recording or profile (%s)", name, strings.Join(profileExtensions, ", "))
	}
	return paths, err
}

func (in *input) read(path string) error {
	data, err := in.export(path)
	if errors.Is(err, recording.ErrNotRecording) {
		data, err = os.ReadFile(path)
	}
	if err != nil {
		return err
	}
	p, err := profile.ParseData(data)
	if err != nil {
		return fmt.Errorf("%s is neither a recording nor a pprof profile, or is damaged (%w); "+
			"copy it again, or make one with \"leadfoot run --profile\"", path, err)
	}
	in.undivided = in.undivided || slices.Contains(p.Comments, stackprof.UndividedComment)
	var source *recording.Source
	for _, comment := range p.Comments {
		if s, ok := strings.CutPrefix(comment, stackprof.SourceComment); ok {
			source = new(recording.Source(s))
		} else if rail, ok := strings.CutPrefix(comment, stackprof.RailComment); ok {
			in.Rail = &rail
		}
	}
	if len(in.profiles) > 0 && origin(source) != origin(in.Source) {
		return fmt.Errorf("%s mixes runs that are %s with runs that are %s; keep them in separate folders",
			in.Name, origin(in.Source), origin(source))
	}
	in.Source, in.profiles = source, append(in.profiles, p)
	return nil
}

// origin words where a side's figures come from.
func origin(s *recording.Source) string {
	switch {
	case s == nil:
		return "from pprof"
	case *s == recording.NoSource:
		return "without a meter"
	}
	return string(*s)
}

// export returns a recording's profile in pprof's form.
func (in *input) export(path string) ([]byte, error) {
	// Opening a pipe twice would lose its first bytes.
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, recording.ErrNotRecording
	}
	f, err := recording.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // It is only read.
	var data bytes.Buffer
	report, err := analysis.Analyze(f)
	if err == nil {
		err = report.WritePprof(&data)
	}
	if err != nil {
		for _, damage := range f.Damage {
			err = errors.Join(err, errors.New(damage.Message))
		}
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(f.Damage) > 0 || warning.Has(report.Warnings, warning.CutShort) {
		in.partial = append(in.partial, path)
	}
	for _, w := range report.Warnings {
		matters := slices.Contains(profileWarnings, warning.Code(w.Code)) || slices.Contains(f.Damage, w)
		if matters && !warning.Has(in.warnings, warning.Code(w.Code)) {
			in.warnings = append(in.warnings, recording.Warning{Code: w.Code, Message: path + ": " + w.Message})
		}
	}
	return data.Bytes(), nil
}
