package powerfile

import (
	"cmp"
	"math"
	"regexp"
	"strings"
)

const (
	rateKey     = `sampl\w*[ _]?(?:rate|freq\w*)|\brate|\bfs|\bsps`
	intervalKey = `(?:sampl\w*|time|log\w*|x)[ _]?(?:interval|period|step|increment|inc)|interval|increment|` +
		`\btinc|\bxincr|delta[ _]?[tx]|\bdt`
	rateUnit = `([km]?)(?:hz|sps|sa?/s|samples?(?:/| per )s\w*)`
)

var (
	// A setting is a name, perhaps a unit in brackets, a number, and perhaps a unit.
	rateSetting = regexp.MustCompile(`(?i)(?:(` + rateKey + `)|(` + intervalKey + `))\b *` +
		`(?:[(\[] *([^)\]]*?) *[)\]])?` +
		`["'\s:=,;]+(\d+(?:[.,]\d+)?(?:e[-+]?\d+)?)["\s,;]*([\pL/]+(?: per s\w*)?)?`)
	hertz     = regexp.MustCompile(`(?i)^` + rateUnit + `$`)
	thousands = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
)

// rate returns the rows a second that the lines above the rows state, or zero.
func (t *table) rate() float64 {
	var settings []string
	for i, line := range t.preamble {
		settings = append(settings, line)
		// An oscilloscope puts a row of names above a row of values.
		if i > 0 {
			values := t.sep.split(line)
			for c, name := range t.sep.split(t.preamble[i-1]) {
				settings = append(settings, name+"="+cellAt(values, c))
			}
		}
	}
	for _, setting := range settings {
		if m := rateSetting.FindStringSubmatch(setting); m != nil {
			if rate := rateOf(m[1], m[4], cmp.Or(m[3], impliedUnit(m[2], m[5])), m[5]); rate > 0 {
				return rate
			}
		}
	}
	return 0
}

// impliedUnit knows that an oscilloscope's increment is in seconds, unless a unit is written.
func impliedUnit(key, written string) string {
	if strings.Contains(strings.ToLower(key), "inc") && !isUnit(written) {
		return "s"
	}
	return ""
}

// rateOf reads a setting, which is a rate if it has such a key, and otherwise an interval.
func rateOf(key, number string, units ...string) float64 {
	x := looseNumber(number)
	if !(x > 0) {
		return 0
	}
	for _, name := range units {
		if m := hertz.FindStringSubmatch(name); m != nil && key != "" {
			if m[1] == "" && thousands.MatchString(number) {
				x *= 1000 // Nobody states a rate to a thousandth of a hertz.
			}
			return x * map[string]float64{"": 1, "k": 1e3, "m": 1e6}[strings.ToLower(m[1])]
		}
		if u, _ := lookupUnit(name); u.of == timing && key == "" {
			return 1 / (x * math.Pow10(u.exponent) * float64(u.factor))
		}
	}
	switch hasUnit := strings.Join(units, "") != ""; {
	case key == "" && x < 0.1 && units[0] == "":
		return 1 / x // A larger interval could be in milliseconds.
	case strings.HasPrefix(strings.ToLower(key), "sampl") && !hasUnit && !thousands.MatchString(number):
		return x
	}
	return 0
}
