package diff

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"leadfoot/analysis/diff/internal/cct"
	"leadfoot/analysis/internal/measure/stackprof"
)

// baseUnit returns the unit that reports use, and the size of the given one in it.
func baseUnit(unit string) (string, float64) {
	for _, base := range []string{"seconds", "joules"} {
		if prefix, ok := strings.CutSuffix(unit, base); ok {
			if size, ok := map[string]float64{"": 1, "milli": 1e-3, "micro": 1e-6, "nano": 1e-9}[prefix]; ok {
				return base, size
			}
		}
	}
	return unit, 1
}

// column returns the index of a sample type in a profile, or -1.
func column(p *profile.Profile, want *profile.ValueType) int {
	wantUnit, _ := baseUnit(want.Unit)
	return slices.IndexFunc(p.SampleType, func(t *profile.ValueType) bool {
		unit, _ := baseUnit(t.Unit)
		return t.Type == want.Type && unit == wantUnit
	})
}

// sampleTypes returns those that all of the profiles have.
func sampleTypes(profiles []*profile.Profile) []*profile.ValueType {
	return slices.DeleteFunc(slices.Clone(profiles[0].SampleType), func(t *profile.ValueType) bool {
		return slices.ContainsFunc(profiles, func(p *profile.Profile) bool { return column(p, t) < 0 })
	})
}

func listTypes(types []*profile.ValueType) string {
	var names []string
	for _, t := range types {
		names = append(names, t.Type+" ("+t.Unit+")")
	}
	return cmp.Or(strings.Join(names, ", "), "none")
}

func commonSample(a, b *input, asked string) (*profile.ValueType, error) {
	common := sampleTypes(slices.Concat(a.profiles, b.profiles))
	if len(common) == 0 {
		return nil, fmt.Errorf("the profiles have no sample type in common: %s has %s, and %s has %s; "+
			"compare two of one kind",
			a.Name, listTypes(sampleTypes(a.profiles)), b.Name, listTypes(sampleTypes(b.profiles)))
	}
	for _, name := range []string{asked, stackprof.EnergyType, a.profiles[0].DefaultSampleType} {
		if i := slices.IndexFunc(common, func(t *profile.ValueType) bool { return t.Type == name }); i >= 0 {
			return common[i], nil
		} else if asked != "" {
			return nil, fmt.Errorf("the profiles do not both have the sample type %q; choose from %s",
				asked, listTypes(common))
		}
	}
	return common[len(common)-1], nil
}

// runs reduces each profile to paths of names, weighted by one sample type.
func (in *input) runs(sample *profile.ValueType) ([]cct.Run, error) {
	var runs []cct.Run
	var sum float64
	for _, p := range in.profiles {
		col := column(p, sample)
		_, size := baseUnit(p.SampleType[col].Unit)
		run := pathsOf(p)
		var total float64
		for i, s := range p.Sample {
			if s.Value[col] < 0 {
				return nil, fmt.Errorf("%s has negative weights, so it is a difference already; "+
					"compare the profiles that it was made from", in.Name)
			}
			run.Samples[i].Weight = float64(s.Value[col]) * size
			total += run.Samples[i].Weight
		}
		if n := observations(p, col, in.Source != nil); n > 0 {
			run.Quantum = total / n
		}
		runs, sum = append(runs, run), sum+total
	}
	if sum == 0 {
		return nil, fmt.Errorf("%s has no samples of %s; profile a longer run", in.Name, sample.Type)
	}
	return runs, nil
}

// pathsOf leaves out two frames that say nothing about who does what, and which
// only some profilers show.
func pathsOf(p *profile.Profile) cct.Run {
	run := cct.Run{Samples: make([]cct.Sample, len(p.Sample))}
	index := map[string]int32{}
	names := make(map[*profile.Location][]int32, len(p.Location))
	for _, l := range p.Location {
		for _, name := range functionNames(l) {
			if name == "runtime.goexit" || name == "runtime.systemstack" {
				continue
			}
			if _, ok := index[name]; !ok {
				index[name], run.Names = int32(len(run.Names)), append(run.Names, name)
			}
			names[l] = append(names[l], index[name])
		}
	}
	for i, s := range p.Sample {
		stack := make([]int32, 0, len(s.Location))
		for _, l := range slices.Backward(s.Location) {
			stack = append(stack, names[l]...)
		}
		run.Samples[i].Stack = stack
	}
	return run
}

// functionNames returns a location's functions, outermost first. Code without
// symbols is named for its file, since addresses differ from build to build.
func functionNames(l *profile.Location) (names []string) {
	for _, line := range slices.Backward(l.Line) {
		if f := line.Function; f != nil && cmp.Or(f.Name, f.SystemName) != "" {
			names = append(names, cmp.Or(f.Name, f.SystemName))
		}
	}
	switch {
	case names != nil:
		return names
	case l.Mapping != nil && l.Mapping.File != "":
		return []string{"[" + strings.Trim(path.Base(l.Mapping.File), "[]") + "]"}
	}
	return []string{"[unknown]"}
}

// observations returns how many samples the profiler took, or zero if it seems
// to have counted exactly. ours is set for a profile that Leadfoot made.
func observations(p *profile.Profile, col int, ours bool) float64 {
	sum := func(col int) (total float64) {
		for _, s := range p.Sample {
			total += float64(s.Value[col])
		}
		return total
	}
	if p.SampleType[0].Type == "samples" && (ours || proportional(p)) {
		return sum(0)
	}
	if p.PeriodType == nil || p.Period <= 0 {
		return 0
	}
	// A heap profile's counts come just before their bytes, and a block
	// profile's just before their delays.
	for _, i := range []int{col, col + 1, col - 1} {
		if i >= 0 && i < len(p.SampleType) && p.SampleType[i].Unit == p.PeriodType.Unit {
			return sum(i) / float64(p.Period)
		}
	}
	return 0
}

// proportional reports whether the second sample type, if there is one, is the
// first times a period.
func proportional(p *profile.Profile) bool {
	if len(p.SampleType) < 2 || len(p.Sample) == 0 {
		return true
	}
	first := p.Sample[0].Value
	return !slices.ContainsFunc(p.Sample,
		func(s *profile.Sample) bool { return s.Value[1]*first[0] != s.Value[0]*first[1] })
}
