package hotspot

import (
	"path/filepath"
	"slices"
	"strings"
)

// lastOptions is the variable whose options a JVM reads after its command line, so that they win.
const lastOptions = "_JAVA_OPTIONS"

// Apply takes the settings out of an environment, and gives their options to the JVMs that a
// command starts. isLauncher says that the command is itself java, or a tool of the JDK such as javac.
//
// Such a command gets the options as arguments. Any other can pass them on only in a variable,
// which every JVM then mentions on its standard error.
func Apply(command, env []string, isLauncher func() bool) (newCommand, newEnv []string, err error) {
	var options []string
	for _, key := range Keys {
		var value string
		env, value = take(env, key)
		more, err := Options(key, value)
		if err != nil {
			return nil, nil, err
		}
		options = append(options, more...)
	}
	if len(options) == 0 {
		return command, env, nil
	}
	if isLauncher() {
		if with, ok := withOptions(command, options); ok {
			return with, env, nil
		}
	}
	env, value := take(env, lastOptions)
	for _, option := range options {
		value += " " + quoted(option)
	}
	return command, append(env, lastOptions+"="+strings.TrimSpace(value)), nil
}

// take removes a variable, and returns its last value.
func take(env []string, key string) (rest []string, value string) {
	for _, entry := range env {
		if v, found := strings.CutPrefix(entry, key+"="); found {
			value = v
		} else {
			rest = append(rest, entry)
		}
	}
	return rest, value
}

// quoted follows the JVM's rules for a variable, which has quotes but no escapes.
func quoted(option string) string {
	if !strings.ContainsAny(option, " \t\n'\"") {
		return option
	}
	return "'" + strings.ReplaceAll(option, "'", `'"'"'`) + "'"
}

// takeValues are the options of java whose value is the next argument.
var takeValues = []string{
	"-cp", "-classpath", "--class-path", "-p", "--module-path", "--upgrade-module-path", "--add-modules",
	"--enable-native-access", "--limit-modules", "--add-exports", "--add-opens", "--add-reads", "--patch-module",
	"--source",
}

// withOptions puts options after the JVM's own, where they win. It reports false if that place
// may lie in a file of arguments.
func withOptions(command, options []string) ([]string, bool) {
	if filepath.Base(command[0]) != "java" {
		// A tool passes on what follows -J, wherever that stands.
		command = slices.Clone(command)
		for _, option := range options {
			command = append(command, "-J"+option)
		}
		return command, true
	}
	at := programAt(command)
	if at >= len(command) || strings.HasPrefix(command[at], "@") {
		return nil, false
	}
	return slices.Concat(command[:at], options, command[at:]), true
}

// programAt returns the index of the first argument after the options of java. It may be past the end.
func programAt(command []string) int {
	at := 1
	for ; at < len(command) && !namesProgram(command[at]); at++ {
		if slices.Contains(takeValues, command[at]) {
			at++
		}
	}
	return at
}

func namesProgram(argument string) bool {
	name, _, _ := strings.Cut(argument, "=")
	return !strings.HasPrefix(name, "-") || name == "-jar" || name == "-m" || name == "--module"
}
