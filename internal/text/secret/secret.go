// Package secret masks the credentials in commands and messages, so that
// recordings and reports can be shared.
//
// It knows a credential by its name (--password), by its place (user:password@)
// or by its shape (ghp_…). It cannot know a bare word for one. Masking what is
// already masked changes nothing.
package secret

import (
	"cmp"
	"slices"
	"strings"
)

// Masked stands in the place of a credential.
const Masked = "***"

// argumentEnd stands around each argument of a list while it is searched. No
// argument of a real process can hold it.
const argumentEnd = "\x00"

// maxPasses bounds the work on any text. A real command needs two.
const maxPasses = 8

// A span is the bytes of a text from start up to end.
type span struct{ start, end int }

// Mask returns text, such as a shell command or a message, without its
// credentials. As in a shell, a value ends at a space unless it is in quotes.
func Mask(text string) string {
	// Masking can take away a quote, and so change where another value ends.
	for range maxPasses {
		masked := maskOnce(text)
		if masked == text {
			break
		}
		text = masked
	}
	return text
}

func maskOnce(text string) string {
	var found []span
	for _, find := range finders {
		found = append(found, find(text)...)
	}
	slices.SortFunc(found, func(a, b span) int { return cmp.Compare(a.start, b.start) })

	var masked strings.Builder
	done := 0
	for _, s := range found {
		if !couldBeSecret(text[s.start:s.end]) {
			continue
		}
		if s.start > done || masked.Len() == 0 {
			masked.WriteString(text[done:s.start])
			masked.WriteString(Masked)
		}
		done = max(done, s.end)
	}
	return masked.String() + text[done:]
}

// MaskArgs returns a copy of a command's arguments, or of a list of KEY=VALUE
// entries, without its credentials. A value runs to the end of its argument.
func MaskArgs(args []string) []string {
	masked := slices.Clone(args)
	for i, arg := range masked {
		masked[i] = strings.ReplaceAll(arg, argumentEnd, `\x00`)
	}
	joined := Mask(argumentEnd + strings.Join(masked, argumentEnd) + argumentEnd)
	copy(masked, strings.Split(joined, argumentEnd)[1:])
	return masked
}
