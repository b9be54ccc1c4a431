package run

import (
	"os"
	"slices"
	"strings"

	"leadfoot/internal/caller"
	"leadfoot/internal/goruntime"
)

// environment returns the command's environment, and whether the user's own
// GODEBUG asks for gctrace.
func (p *Setup) environment() (env []string, userTraces bool) {
	env = os.Environ()
	if u := caller.Sudo(); u != nil && u.Name != "" {
		env = withVariables(env, "HOME="+u.Home, "USER="+u.Name, "LOGNAME="+u.Name)
	}
	env = withVariables(env, p.Env...)

	if !p.usesGCTrace() {
		return env, false
	}
	godebug, userTraces := goruntime.WithGCTrace(p.InheritedSettings()["GODEBUG"])
	return withVariables(env, "GODEBUG="+godebug), userTraces
}

// withVariables sets KEY=VALUE entries in env, replacing those of the same key.
func withVariables(env []string, entries ...string) []string {
	for _, entry := range entries {
		key, _, _ := strings.Cut(entry, "=")
		if i := slices.IndexFunc(env, func(old string) bool { return strings.HasPrefix(old, key+"=") }); i >= 0 {
			env[i] = entry
		} else {
			env = append(env, entry)
		}
	}
	return env
}
