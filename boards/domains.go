package boards

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"leadfoot/internal/linux/sysfs"
	"leadfoot/recording"
)

// Domains returns the frequency domains of the kernel under root, in order of
// ID, and none without cpufreq. A domain whose CPUs are all offline is left
// out, since the kernel will not describe it.
func Domains(root string) ([]recording.Domain, error) {
	tree := sysfs.Root(root)
	var domains []recording.Domain
	seen := map[int]bool{}
	for _, policy := range policies(tree) {
		d, err := domain(tree, policy)
		if errors.Is(err, syscall.EBUSY) {
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("reading frequency domain %d: %w", policy.Number, err)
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
func policies(tree sysfs.Dir) []sysfs.Node {
	policies := tree.Sub(sysfs.CPUDir + "/cpufreq").Numbered("policy")
	if len(policies) > 0 {
		return policies
	}
	for _, cpu := range tree.Sub(sysfs.CPUDir).Numbered("cpu") {
		if cpu.Dir = cpu.Sub("cpufreq"); cpu.Exists() {
			policies = append(policies, cpu)
		}
	}
	return policies
}

func domain(tree sysfs.Dir, policy sysfs.Node) (recording.Domain, error) {
	d := recording.Domain{ID: policy.Number}
	var err error
	for _, name := range []string{"related_cpus", "affected_cpus"} {
		if d.CPUs, err = tree.Numbers(policy.Rel, name); unreadable(err) {
			return d, err
		} else if len(d.CPUs) > 0 {
			break
		}
	}
	if len(d.CPUs) == 0 {
		d.CPUs = []int{d.ID}
	}
	if d.Governor, err = tree.Read(policy.Rel, "scaling_governor"); unreadable(err) {
		return d, err
	}
	d.StepsKHz, err = steps(tree, policy.Rel)
	return d, err
}

// unreadable tells a failure from a file that this driver does not have.
func unreadable(err error) bool { return err != nil && !errors.Is(err, fs.ErrNotExist) }

// steps takes the first of three descriptions that the driver offers: its
// table, its statistics, or the ends of its range.
func steps(tree sysfs.Dir, dir string) ([]int, error) {
	steps, err := tree.Numbers(dir, "scaling_available_frequencies")
	if unreadable(err) {
		return nil, err
	}
	if len(steps) == 0 {
		stats := tree.Text(dir, "stats/time_in_state")
		for line := range strings.Lines(stats) {
			field, _, _ := strings.Cut(line, " ")
			if khz, err := strconv.Atoi(field); err == nil {
				steps = append(steps, khz)
			}
		}
	}
	if len(steps) == 0 {
		return stepsOfRange(tree, dir)
	}
	// Newer kernels have a switch for each domain too, and then both must be on.
	if tree.Text(sysfs.CPUDir, "cpufreq/boost") == "1" && tree.Text(dir, "boost") != "0" {
		boost, _ := tree.Numbers(dir, "scaling_boost_frequencies")
		steps = append(steps, boost...)
	}
	slices.Sort(steps)
	return slices.Compact(steps), nil
}

// rangeStepKHz spaces the steps of a driver that takes any frequency in a
// range, as intel_pstate does.
const rangeStepKHz = 100_000

func stepsOfRange(tree sysfs.Dir, dir string) ([]int, error) {
	low, lowErr := tree.Numbers(dir, "cpuinfo_min_freq")
	high, highErr := tree.Numbers(dir, "cpuinfo_max_freq")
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
