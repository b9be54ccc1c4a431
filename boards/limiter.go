package boards

import (
	"strconv"
	"strings"

	"leadfoot/internal/linux/sysfs"
)

// limiters are the folders of the interrupts of a Snapdragon's thermal limiter, one for each
// domain. The limiter is no cooling device and changes no limit of cpufreq. All that a user
// can see of it is that its interrupt comes when it starts to hold the clock down.
type limiters []sysfs.Dir

func findLimiters(tree sysfs.Dir) (found limiters) {
	// Other machines have hundreds of interrupts, and none of these.
	if !tree.Exists("sys/bus/platform/drivers/qcom-cpufreq-hw") {
		return nil
	}
	for _, interrupt := range tree.Sub("sys/kernel/irq").Glob("*") {
		if strings.HasPrefix(interrupt.Text("actions"), "dcvsh-irq-") {
			found = append(found, interrupt)
		}
	}
	return found
}

// trips returns how often the limiters have started since the boot.
func (l limiters) trips() (sum int64) {
	for _, interrupt := range l {
		for count := range strings.SplitSeq(interrupt.Text("per_cpu_count"), ",") {
			n, _ := strconv.ParseInt(count, 10, 64)
			sum += n
		}
	}
	return sum
}
