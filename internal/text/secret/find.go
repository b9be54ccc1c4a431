package secret

import (
	"regexp"
	"slices"
	"strings"
)

// Parts of patterns. None of them reaches across the end of an argument, but for gap.
const (
	gap      = `(?:(?:[ \t]|\\\n)+|\x00)`
	wordChar = `[^\s\x00]`
	// sameCommand is the rest of a command up to one of its flags.
	sameCommand = `(?:[\s\x00][^|;&\n]*?)??[\s\x00]`
)

// finders each return the places of one kind of credential.
var finders = []func(text string) []span{
	assignments,
	flagValues,
	headers,
	fields,
	urlPasswords,
	userPasswords,
	// Short flags mean a password only to some programs.
	valuesAfter(`\b(?:mysql|mariadb)[\w-]*` + sameCommand + `-p`),
	valuesAfter(`\b(?:sshpass|mongo\w*|login)` + sameCommand + `-p` + gap),
	valuesAfter(`\b(?:redis|valkey)-(?:cli|benchmark)` + sameCommand + `-a` + gap),
	valuesAfter(`\bmosquitto_\w+` + sameCommand + `-P` + gap), //nolint:misspell // It is a program's name.
	valuesAfter(`\bcurl` + sameCommand + `-b` + gap),
	matches(`(?i)\bbearer[ \t]+([\w.~+/=-]+)`),
	// A token may stand in the place of a URL's user, or in its query or path.
	matches(`\bhttps?://([\w-]{16,})(?::[\w-]*)?@`),
	matches(`[?&]key=([\w%.~+/=-]+)`),
	matches(`(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([\w/-]+)`),
	// These are the tokens of GitHub, GitLab, Slack, AWS, Google, Stripe, Vault and others, and JSON Web Tokens.
	matches(`\b((?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|AIza|ya29\.|[sr]k_(?:live|test)_|sk-|hvs\.)[\w-]{20,}` +
		`|(?:hf|npm)_[A-Za-z0-9]{30,}|A[KS]IA[A-Z0-9]{16}\b|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)`),
	matches(`-----BEGIN [A-Z ]*PRIVATE KEY-----([^\x00-]+)`),
}

// matches finds the first group of a pattern.
func matches(pattern string) func(string) []span {
	re := regexp.MustCompile(pattern)
	return func(text string) (found []span) {
		for _, m := range re.FindAllStringSubmatchIndex(text, -1) {
			found = append(found, span{m[2], m[3]})
		}
		return found
	}
}

// valuesAfter finds the value that follows a pattern.
func valuesAfter(pattern string) func(string) []span {
	re := regexp.MustCompile(pattern)
	return func(text string) []span {
		var places []place
		for _, m := range re.FindAllStringIndex(text, -1) {
			places = append(places, place{strings.LastIndexAny(text[:m[1]], " \t\n\x00") + 1, m[1]})
		}
		return values(text, places)
	}
}

// named returns the places of the matches whose first group names a credential.
func named(re *regexp.Regexp, text string) (places []place) {
	for _, m := range re.FindAllStringSubmatchIndex(text, -1) {
		if namesSecret(text[m[2]:m[3]]) {
			places = append(places, place{m[2], m[1]})
		}
	}
	return places
}

var assignment = regexp.MustCompile(`([\w.-]+)(?:=| = )`)

// assignments finds NAME=X and --name=X, also in a query or a connection string.
func assignments(text string) []span { return values(text, named(assignment, text)) }

var (
	flagName = regexp.MustCompile(`\B(--?[A-Za-z][\w.-]*)["']?` + gap)
	nextFlag = regexp.MustCompile(`^(?:--[a-z][a-z0-9-]*|-[a-z]*|[|&;<>]+)(?:[=\s\x00]|$)`)
)

// flagValues finds --name X.
func flagValues(text string) []span {
	var places []place
	for _, at := range named(flagName, text) {
		if !nextFlag.MatchString(text[at.value:]) {
			places = append(places, place{at.value, at.value})
		}
	}
	return values(text, places)
}

var (
	header = regexp.MustCompile(`([\w-]+):[ \t]*(?i:(?:basic|bearer|digest|token|negotiate|apikey)[ \t]+)?`)
	// What follows a name and a colon may also be a port, a version or the rest of a URL.
	notHeader = regexp.MustCompile(`^(?://|(?:v?\d{1,5}(?:\.\d+)*|latest)(?:[/\s\x00"',]|$))`)
)

// headers finds Name: X, and leaves a scheme such as Bearer in view.
func headers(text string) []span {
	return values(text, slices.DeleteFunc(named(header, text), func(at place) bool {
		isUser := strings.HasSuffix(text[:at.name], "/")
		return isUser || notHeader.MatchString(text[at.value:])
	}))
}

var (
	field  = regexp.MustCompile(`["']([\w.-]+)\\?["'][ \t]*:[ \t]*`)
	number = regexp.MustCompile(`^\d*`)
)

// fields finds "name": "X" in JSON, whose quotes may be escaped for a shell.
func fields(text string) (found []span) {
	for _, at := range named(field, text) {
		s, ok := quoted(text, at.value)
		if !ok {
			s = span{at.value, at.value + len(number.FindString(text[at.value:]))}
		}
		found = append(found, s)
	}
	return found
}

var (
	// People do not escape their passwords, so one runs to the last @ of its word.
	urlPassword = regexp.MustCompile(`://[^\s\x00/:]*:(` + wordChar + `+)@`)
	// On the web, what looks like a password may be a port and a path with an @ in it.
	webScheme   = regexp.MustCompile(`(http|ws)s?$`)
	portAndPath = regexp.MustCompile(`^\d+[/?,]`)
	// Without a scheme there is Go's MySQL form, user:X@tcp(host)/db, and user:X@host.
	mysqlPassword = matches(`(?:^|[\s\x00="'])[\w.-]+:([^\s\x00/]` + wordChar + `*)@(?:\w*\(|/)`)
	barePassword  = regexp.MustCompile(`(?:^|[\s\x00="'])[\w.-]+:([^\s\x00/"']+)@(sha256:)?`)
)

// urlPasswords finds user:X@ in URLs and in the names of data sources.
func urlPasswords(text string) []span {
	found := mysqlPassword(text)
	for _, m := range barePassword.FindAllStringSubmatchIndex(text, -1) {
		if isImageDigest := m[4] >= 0; !isImageDigest {
			found = append(found, span{m[2], m[3]})
		}
	}
	for from := 0; ; {
		m := urlPassword.FindStringSubmatchIndex(text[from:])
		if m == nil {
			return found
		}
		s := span{from + m[2], from + m[3]}
		from = s.end
		password := text[s.start:s.end]
		scheme := text[:from-len(password)]
		scheme = scheme[:strings.LastIndex(scheme, "://")]
		if isWeb := webScheme.MatchString(scheme[max(0, len(scheme)-5):]); !isWeb ||
			!portAndPath.MatchString(password) {
			found = append(found, s)
		} else if next := strings.Index(password, "://"); next >= 0 {
			from = s.start + next
		}
	}
}

var (
	userFlag = regexp.MustCompile(`[\s\x00](?:-[a-zA-Z]*[uUaA]|--(?:proxy-)?user)(?:` + gap +
		`|=)?["']?([\w.@+\\$-]*):`)
	// The same flags take a user and a group, or a host and a port.
	idOrPort = regexp.MustCompile(`^(?:\d{1,5}(?:[\s\x00"']|$)|//)`)
)

// userPasswords finds -u user:X, as curl takes it, and the like for other clients.
func userPasswords(text string) []span {
	var places []place
	for _, m := range userFlag.FindAllStringSubmatchIndex(text, -1) {
		isFlagAlone := m[2] == m[3] || !strings.ContainsAny(text[m[0]+1:m[2]], " \t\x00=") && text[m[0]+2] != 'u'
		if !isFlagAlone && !idOrPort.MatchString(text[m[1]:]) {
			places = append(places, place{m[2], m[1]})
		}
	}
	return values(text, places)
}
