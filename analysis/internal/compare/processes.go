package compare

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"leadfoot/analysis/internal/result"
	"leadfoot/internal/runtimes"
	"leadfoot/recording"
)

// processFacts sum up a trial that had several Go processes. They are zero for any other trial.
type processFacts struct {
	// settings has, by variable, the value under which most of the work was done.
	settings map[string]string
	// builds has, by path, the digests of the executables. A temporary executable, such as that
	// of "go test", has a new path in every trial, and so is never compared with another.
	builds map[string]string
}

func readProcesses(f *recording.File, w result.Window) (facts processFacts, err error) {
	processes, err := recording.All[recording.Process](f)
	if err != nil || len(processes) < 2 {
		return facts, err
	}
	facts.builds = map[string]string{}
	seen := map[[2]string]bool{}
	for _, p := range processes {
		if build := [2]string{p.Path, p.Digest}; p.Digest != "" && !seen[build] {
			seen[build], facts.builds[p.Path] = true, facts.builds[p.Path]+p.Digest
		}
	}
	events, eventsErr := recording.All[recording.Settings](f)
	work, workErr := cpuTimes(f, w)
	if err := cmp.Or(eventsErr, workErr); err != nil || len(work) == 0 {
		return facts, err
	}
	facts.settings = settingsOfMostWork(events, work, w)
	return facts, nil
}

// cpuTimes returns the CPU time of each process in a window. It is empty where perf was forbidden.
func cpuTimes(f *recording.File, w result.Window) (map[int]time.Duration, error) {
	threads, err := recording.All[recording.Thread](f)
	if err != nil {
		return nil, err
	}
	owner, times := map[int32]int{}, map[int]time.Duration{}
	for _, t := range threads {
		owner[t.ID] = t.PID
	}
	for batch, err := range recording.Events[recording.Slices](f) {
		if err != nil {
			return nil, err
		}
		for _, s := range batch {
			if inside := min(s.End, w.End).Sub(max(s.Start, w.Start)); inside > 0 {
				times[owner[s.Thread]] += inside
			}
		}
	}
	return times, nil
}

// settingsOfMostWork weighs each process's settings by its CPU time. The number of its cycles
// would not do, since the setting itself decides that.
func settingsOfMostWork(events []recording.Settings, work map[int]time.Duration, w result.Window) map[string]string {
	byProcess := map[int][]recording.Settings{}
	for _, s := range events {
		byProcess[s.PID] = append(byProcess[s.PID], s)
	}
	most, under := map[string]string{}, map[[2]string]time.Duration{}
	for _, pid := range slices.Sorted(maps.Keys(byProcess)) {
		for variable, value := range runtimes.SettingsInForce(byProcess[pid], w.Start, w.End) {
			setting := [2]string{variable, value}
			if under[setting] += work[pid]; under[setting] > under[[2]string{variable, most[variable]}] {
				most[variable] = value
			}
		}
	}
	return most
}

// mostBuilds returns the largest number of builds that any one executable had in an arm's runs.
func mostBuilds(runs []trialFacts) (most int) {
	// Behind a wrapper, the command's file and the first Go program are two executables.
	type executable struct{ role, path string }
	builds := map[executable]map[string]bool{}
	add := func(e executable, digest string) {
		if builds[e] == nil {
			builds[e] = map[string]bool{}
		}
		if digest != "" {
			builds[e][digest] = true
		}
		most = max(most, len(builds[e]))
	}
	for _, run := range runs {
		if !run.counts {
			continue
		}
		add(executable{role: "command"}, run.ProgramDigest)
		add(executable{role: "first"}, run.build)
		for path, digest := range run.builds {
			add(executable{path: path}, digest)
		}
	}
	return most
}
