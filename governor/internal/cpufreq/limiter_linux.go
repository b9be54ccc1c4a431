package cpufreq

// HasHardwareLimiter reports whether the domain in dir is a Snapdragon's, whose
// thermal limiter is no cooling device and looks just like a user's limit.
func (t Tree) HasHardwareLimiter(dir string) bool {
	driver, _ := t.Text(dir, "scaling_driver")
	return driver == "qcom-cpufreq-hw"
}
