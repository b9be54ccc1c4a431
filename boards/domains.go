package boards

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"leadfoot/recording"
)

const cpuDir = "sys/devices/system/cpu"

// Domains returns the frequency domains of the kernel under root, in order of
// ID, and none without cpufreq. A domain whose CPUs are all offline is left
// out, since the kernel will not describe it.
func Domains(root string) ([]recording.Domain, error) {
	t := tree(root)
	var domains []recording.Domain
	seen := map[int]bool{}
	for _, policy := range t.policies() {
		d, err := t.domain(policy)
		if errors.Is(err, syscall.EBUSY) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("reading frequency domain %d: %w", policy.number, err)
		}
		if !seen[d.CPUs[0]] {
			seen[d.CPUs[0]] = true
			domains = append(domains, d)
		}
	}
	return domains, nil
}

// policies lists the cpufreq folders. Old vendor kernels have no policyN, only
// a folder under each CPU, so a domain may then be listed more than once.
func (t tree) policies() []node {
	policies := t.nodes(cpuDir+"/cpufreq", "policy")
	if len(policies) > 0 {
		return policies
	}
	for _, cpu := range t.nodes(cpuDir, "cpu") {
		cpu.dir = filepath.Join(cpu.dir, "cpufreq")
		if _, err := t.rights().Stat(t.path(cpu.dir)); err == nil {
			policies = append(policies, cpu)
		}
	}
	return policies
}

func (t tree) domain(policy node) (recording.Domain, error) {
	d := recording.Domain{ID: policy.number}
	var err error
	for _, name := range []string{"related_cpus", "affected_cpus"} {
		if d.CPUs, err = t.numbers(policy.dir, name); unreadable(err) {
			return d, err
		} else if len(d.CPUs) > 0 {
			break
		}
	}
	if len(d.CPUs) == 0 {
		d.CPUs = []int{d.ID}
	}
	if d.Governor, err = t.text(policy.dir, "scaling_governor"); unreadable(err) {
		return d, err
	}
	d.StepsKHz, err = t.steps(policy.dir)
	return d, err
}

// unreadable tells a failure from a file that this driver does not have.
func unreadable(err error) bool { return err != nil && !errors.Is(err, fs.ErrNotExist) }

// steps takes the first of three descriptions that the driver offers: its
// table, its statistics, or the ends of its range.
func (t tree) steps(dir string) ([]int, error) {
	steps, err := t.numbers(dir, "scaling_available_frequencies")
	if unreadable(err) {
		return nil, err
	}
	if len(steps) == 0 {
		stats, _ := t.text(dir, "stats/time_in_state")
		for line := range strings.Lines(stats) {
			field, _, _ := strings.Cut(line, " ")
			if khz, err := strconv.Atoi(field); err == nil {
				steps = append(steps, khz)
			}
		}
	}
	if len(steps) == 0 {
		return t.stepsOfRange(dir)
	}
	if on, _ := t.text(cpuDir, "cpufreq/boost"); on == "1" {
		boost, _ := t.numbers(dir, "scaling_boost_frequencies")
		steps = append(steps, boost...)
	}
	slices.Sort(steps)
	return slices.Compact(steps), nil
}

// rangeStepKHz spaces the steps of a driver that takes any frequency in a
// range, as intel_pstate does.
const rangeStepKHz = 100_000

func (t tree) stepsOfRange(dir string) ([]int, error) {
	low, lowErr := t.numbers(dir, "cpuinfo_min_freq")
	high, highErr := t.numbers(dir, "cpuinfo_max_freq")
	if unreadable(lowErr) || unreadable(highErr) {
		return nil, errors.Join(lowErr, highErr)
	}
	if len(low) != 1 || len(high) != 1 || low[0] >= high[0] {
		return high, nil
	}
	steps := low
	for n := low[0]/rangeStepKHz + 1; n <= (high[0]-1)/rangeStepKHz && len(steps) < 1000; n++ {
		steps = append(steps, n*rangeStepKHz)
	}
	return append(steps, high[0]), nil
}
