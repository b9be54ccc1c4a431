package secret

import (
	"regexp"
	"strings"
)

var (
	lowerThenUpper = regexp.MustCompile(`([a-z0-9])([A-Z])`)
	separators     = strings.NewReplacer("_", "-", ".", "-")

	// A name is judged by its end: --token is a credential, and --token-file is not.
	secretName = regexp.MustCompile(`(password|passwd|passphrase|secret|token|credentials?|authorization|cookie` +
		`|(^|-)(pass|pwd|pw|auth|jwt|bearer|creds|pat|psk|sig|signature)` +
		`|(db|pg|ssh|require|store|key)pass|(master|cli)auth` +
		`|(api|access|secret|private|licen[sc]e|encryption|signing|master|account|auth|app|client|subscription)-?key` +
		`|secret-key-base)\d*$`)
	// These names belong to switches and counts, as in --no-password.
	switchName = regexp.MustCompile(`^(no|ask|prompt|skip|use|with|without|enable|disable|show|print|max|min|num)-`)
	// In the environment, unlike among flags, a key is nearly always a credential.
	keyVariable = regexp.MustCompile(`^[A-Z0-9_]+_KEY$`)

	// These values switch something, or say where the shell finds the credential.
	harmlessValue = regexp.MustCompile(`^(|[01]|(?i:true|false|on|off|yes|no|none|null)` +
		`|\$[A-Z_][A-Z0-9_]*|\$\{\w+\}|\$\((cat|<).*)$`)
)

// namesSecret reports whether a flag, variable, field or header of this name holds a credential.
func namesSecret(name string) bool {
	if name == "PWD" {
		return false // the shell's working directory
	}
	words := separators.Replace(strings.ToLower(lowerThenUpper.ReplaceAllString(name, "$1-$2")))
	words = strings.TrimLeft(words, "-")
	return keyVariable.MatchString(name) || secretName.MatchString(words) && !switchName.MatchString(words)
}

func couldBeSecret(value string) bool { return !harmlessValue.MatchString(value) }
