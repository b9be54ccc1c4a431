package run

import (
	"os"
	"slices"
	"strconv"
	"strings"

	"leadfoot/internal/caller"
)

// environment returns the command's environment, and whether the user's own
// GODEBUG asks for gctrace.
func (p *Setup) environment() (env []string, userTraces bool) {
	env = os.Environ()
	if u := caller.Sudo(); u != nil && u.Name != "" {
		env = withVariables(env, "HOME="+u.Home, "USER="+u.Name, "LOGNAME="+u.Name)
	}
	env = withVariables(env, p.Env...)

	godebug := ""
	if i := indexVariable(env, "GODEBUG"); i >= 0 {
		godebug = strings.TrimPrefix(env[i], "GODEBUG=")
	}
	// The runtime obeys the last mention of a setting.
	for setting := range strings.SplitSeq(godebug, ",") {
		if value, ok := strings.CutPrefix(setting, "gctrace="); ok {
			level, err := strconv.Atoi(value)
			userTraces = err == nil && level > 0
		}
	}
	if userTraces || !p.usesGCTrace() {
		return env, userTraces
	}
	return withVariables(env, "GODEBUG="+strings.TrimPrefix(godebug+",gctrace=1", ",")), false
}

func indexVariable(env []string, key string) int {
	return slices.IndexFunc(env, func(entry string) bool { return strings.HasPrefix(entry, key+"=") })
}

// withVariables sets KEY=VALUE entries in env, replacing those of the same key.
func withVariables(env []string, entries ...string) []string {
	for _, entry := range entries {
		key, _, _ := strings.Cut(entry, "=")
		if i := indexVariable(env, key); i >= 0 {
			env[i] = entry
		} else {
			env = append(env, entry)
		}
	}
	return env
}
