package goruntime

import (
	"strconv"
	"strings"
)

// Variables are the environment variables that bear on the collector.
var Variables = []string{"GOGC", "GOMEMLIMIT", "GOMAXPROCS", "GODEBUG"}

// WithGCTrace returns a value of GODEBUG that turns gctrace on and keeps the given
// settings, and reports whether they had it on already.
func WithGCTrace(godebug string) (with string, already bool) {
	// The runtime obeys the last mention of a setting.
	for setting := range strings.SplitSeq(godebug, ",") {
		if value, ok := strings.CutPrefix(setting, "gctrace="); ok {
			level, err := strconv.Atoi(value)
			already = err == nil && level > 0
		}
	}
	if already {
		return godebug, true
	}
	return strings.TrimPrefix(godebug+",gctrace=1", ","), false
}
