package doctor

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"leadfoot/recording"
)

func (e *checker) checkCpufreq() {
	// The kernel's own list also has the empty sockets of a virtual machine.
	var offline []int
	for _, name := range e.tree.List("sys/devices/system/cpu") {
		if cpu, err := strconv.Atoi(strings.TrimPrefix(name, "cpu")); err == nil &&
			e.tree.Text("sys/devices/system/cpu", name, "online") == "0" {
			offline = append(offline, cpu)
		}
	}
	if len(offline) > 0 {
		e.report(Finding{
			Level: Warn, Topic: "cpufreq",
			Text: fmt.Sprintf("CPU %s is offline. A domain with no CPU online cannot be seen or governed.",
				ranges(offline)),
			Fix:  "bring each one online, as with",
			Type: []string{fmt.Sprintf("echo 1 | sudo tee /sys/devices/system/cpu/cpu%d/online", offline[0])},
		})
	}
	if e.hasJournal() {
		e.report(Finding{
			Level: Warn, Topic: "cpufreq",
			Text: "A policy is running now, or a killed one has left its settings on the board.",
			Fix:  "if no run is under way, put them back with", Type: []string{"sudo leadfoot restore"},
		})
	}
	domains := e.board.Describe().Domains
	if len(domains) == 0 {
		e.report(Finding{
			Level: Warn, Topic: "cpufreq",
			Text: "There is no cpufreq, so energy can be measured but no policy can run.",
			Fix:  "boot a kernel with this chip's cpufreq driver, or try policies with --board sim:pi4.",
		})
		return
	}
	readOnly := false
	for i, d := range domains {
		dir := fmt.Sprintf("sys/devices/system/cpu/cpufreq/policy%d", d.ID)
		if !e.tree.Exists(dir) {
			dir = fmt.Sprintf("sys/devices/system/cpu/cpu%d/cpufreq", d.ID)
		}
		// A PC has a domain for each of its many cores.
		alike := func(o recording.Domain) bool {
			return slices.Equal(o.StepsKHz, d.StepsKHz) && o.Governor == d.Governor
		}
		if slices.IndexFunc(domains, alike) == i {
			e.report(describeDomains(slices.DeleteFunc(slices.Clone(domains), func(o recording.Domain) bool {
				return !alike(o)
			})))
		}
		e.checkLimits(d, dir)
		readOnly = readOnly || !permitted(e.tree.Path(dir, "scaling_max_freq"), unix.W_OK)
	}
	if readOnly {
		e.report(Finding{
			Level: Warn, Topic: "cpufreq",
			Text: "This user may not set the frequency, so only the policy stock can run.",
			Fix:  "use sudo for other policies. In a container, mount /sys writable.",
		})
	}
}

// describeDomains takes domains with the same steps and governor.
func describeDomains(domains []recording.Domain) Finding {
	var ids, cpus []int
	for _, d := range domains {
		ids, cpus = append(ids, d.ID), append(cpus, d.CPUs...)
	}
	f := Finding{Level: OK, Topic: "cpufreq", Text: fmt.Sprintf("Domain %s, CPU %s: ", ranges(ids), ranges(cpus))}
	steps := domains[0].StepsKHz
	if len(steps) < 2 {
		f.Level = Warn
		f.Text += "no choice of frequency, so no policy can act on it."
		f.Fix = "on a Pi, take force_turbo and arm_freq_min out of config.txt and update the firmware; " +
			"elsewhere check the device tree's operating points."
		return f
	}
	f.Text += fmt.Sprintf("%d steps from %s to %s", len(steps), megahertz(steps[0]), megahertz(steps[len(steps)-1]))
	if governor := domains[0].Governor; governor != "" {
		f.Text += ", under " + governor
	}
	f.Text += "."
	return f
}

func (e *checker) checkLimits(d recording.Domain, dir string) {
	ceiling, err := strconv.Atoi(e.tree.Text(dir, "scaling_max_freq"))
	if err != nil || len(d.StepsKHz) == 0 || ceiling >= slices.Max(d.StepsKHz) {
		return
	}
	e.report(Finding{
		Level: Warn, Topic: "cpufreq",
		Text: fmt.Sprintf("Domain %d is limited to %s of its %s.", d.ID, megahertz(ceiling),
			megahertz(slices.Max(d.StepsKHz))),
		Fix:  "if the board is hot, let it cool. If a killed run left the limit, put it back with",
		Type: []string{"sudo leadfoot restore"},
	})
}

func megahertz(kHz int) string { return strconv.FormatFloat(float64(kHz)/1000, 'f', -1, 64) + " MHz" }

// ranges writes numbers as the kernel does, such as "0-3,6".
func ranges(numbers []int) string {
	slices.Sort(numbers)
	var parts []string
	for i := 0; i < len(numbers); i++ {
		part := strconv.Itoa(numbers[i])
		first := i
		for i+1 < len(numbers) && numbers[i+1] == numbers[i]+1 {
			i++
		}
		if i > first {
			part += "-" + strconv.Itoa(numbers[i])
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ",")
}
