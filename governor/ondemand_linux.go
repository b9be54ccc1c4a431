package governor

import (
	"fmt"
	"path/filepath"
	"strconv"
	"time"

	"leadfoot/governor/internal/cpufreq"
	"leadfoot/internal/linux/sysfs"
	"leadfoot/recording"
)

// isDisturbed says whether the policy's writes will make ondemand sample a domain's
// load. Nothing samples the load behind plain files.
func isDisturbed(tree cpufreq.Tree, spec Spec, d recording.Domain) bool {
	return d.Governor == "ondemand" && spec.disturbsOndemand() && sysfs.IsKernels(tree.Path(sysfs.CPUDir))
}

// tellOfOndemand describes the kernel's governor of each such domain to the policy.
func tellOfOndemand(p *Policy, o job) error {
	for _, h := range o.Found {
		d := o.Domains[h.Index]
		if !isDisturbed(o.Tree, p.spec, d) {
			continue
		}
		settings := map[string]int{}
		for _, path := range o.Tree.Tunables(d.ID, d.Governor) {
			settings[filepath.Base(path)], _ = strconv.Atoi(o.Tree.Text(path)) // Those that we use are numbers.
		}
		idle, err := cpufreq.OpenIdleTimes(settings["io_is_busy"] != 0)
		if err != nil {
			return fmt.Errorf("opening /proc/stat, for the load that ondemand sees: %w", err)
		}
		period := time.Duration(settings["sampling_rate"]) * time.Microsecond
		p.Under(h.Index, Ondemand{
			Period: period, Hold: period * time.Duration(max(settings["sampling_down_factor"], 1)),
			Threshold: float64(settings["up_threshold"]) / 100, MinKHz: h.Own.Min, MaxKHz: h.Own.Max, Since: o.Prepared,
		}, idle.Read)
	}
	return nil
}
