package powerfile

import (
	"math"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// A decimal is digits × 10^exponent. Floats would lose the microseconds of a
// Unix time, and make a value depend on the unit that it was saved in.
type decimal struct {
	digits   int64
	exponent int
}

var powersOfTen = func() (p [19]int64) {
	p[0] = 1
	for i := 1; i < len(p); i++ {
		p[i] = 10 * p[i-1]
	}
	return p
}()

// largest leaves room to add and subtract scaled numbers.
const largest = math.MaxInt64 / 2

// fits[i] is the largest number that may be multiplied by 10^i.
var fits = func() (f [len(powersOfTen)]int64) {
	for i, p := range powersOfTen {
		f[i] = largest / p
	}
	return f
}()

func (d decimal) float() float64 { return float64(d.digits) * math.Pow10(d.exponent) }

// scaled returns d × 10^shift, rounded, unless that is too large.
func (d decimal) scaled(shift int) (int64, bool) {
	switch shift += d.exponent; {
	case uint(shift) < uint(len(fits)):
		return d.digits * powersOfTen[shift], d.digits <= fits[shift] && -d.digits <= fits[shift]
	case shift > 0:
		return 0, d.digits == 0
	case -shift >= len(powersOfTen):
		return 0, true
	case d.digits < 0:
		return (d.digits - powersOfTen[-shift]/2) / powersOfTen[-shift], true
	default:
		return (d.digits + powersOfTen[-shift]/2) / powersOfTen[-shift], true
	}
}

// scanNumber reads the plain number that starts at text[i], and returns the
// index after it, or -1 if there is none.
func scanNumber(text []byte, i int, mark byte) (d decimal, end int) {
	negative := i < len(text) && text[i] == '-'
	if negative || i < len(text) && text[i] == '+' {
		i++
	}
	start := i
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		if d.digits < largest/10 {
			d.digits = 10*d.digits + int64(text[i]-'0')
		} else {
			d.exponent++
		}
	}
	if i < len(text) && text[i] == mark {
		start++
		for i++; i < len(text) && text[i]-'0' <= 9; i++ {
			if d.digits < largest/10 {
				d.digits = 10*d.digits + int64(text[i]-'0')
				d.exponent--
			}
		}
	}
	if i == start {
		return decimal{}, -1
	}
	if negative {
		d.digits = -d.digits
	}
	if i+1 < len(text) && text[i]|0x20 == 'e' {
		power, end := scanExponent(text, i+1)
		if end > 0 {
			d.exponent, i = d.exponent+power, end
		}
	}
	return d, i
}

func scanExponent(text []byte, i int) (power, end int) {
	sign := 1
	if text[i] == '-' {
		sign = -1
	}
	if text[i] == '-' || text[i] == '+' {
		i++
	}
	start := i
	for ; i < len(text) && i-start < 3 && text[i]-'0' <= 9; i++ {
		power = 10*power + int(text[i]-'0')
	}
	if i == start {
		return 0, -1
	}
	return sign * power, i
}

var (
	typography = strings.NewReplacer("\u2212", "-", "\u2019", "'")
	// grouped matches a number with its thousands set apart, by decimal mark.
	grouped = map[byte]*regexp.Regexp{
		'.': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(?:[, ']\d{3})+(?:\.\d*)?$`),
		',': regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(?:[. ']\d{3})+(?:,\d*)?$`),
	}
	groupMarks = map[byte]*strings.Replacer{
		'.': strings.NewReplacer(",", "", " ", "", "'", ""),
		',': strings.NewReplacer(".", "", " ", "", "'", ""),
	}
)

// parseNumber reads a cell as a spreadsheet or a sketch may write it: with
// thousands set apart, a unit after it, or a wrapping. The unit is zero if there is none.
func parseNumber(cell string, mark byte) (d decimal, u unit, ok bool) {
	if d, end := scanNumber([]byte(cell), 0, mark); end == len(cell) {
		return d, unit{}, true
	}
	if strings.ContainsFunc(cell, func(r rune) bool { return r > unicode.MaxASCII }) {
		cell = typography.Replace(norm.NFKC.String(cell))
	}
	if strings.ContainsAny(cell, `'"[]\)`) {
		cell = unwrapped(cell)
	}
	last := strings.LastIndexAny(cell, "0123456789")
	if last < 0 || strings.ContainsAny(cell, ":;|\t") {
		return decimal{}, unit{}, false
	}
	if suffix := strings.TrimSpace(cell[last+1:]); suffix != "" {
		if u, ok = lookupUnit(suffix); !ok {
			return decimal{}, unit{}, false
		}
		cell = cell[:last+1]
	}
	d, end := scanNumber([]byte(cell), 0, mark)
	threeDigitsFollow := end > 0 && (end+4 == len(cell) || end+4 < len(cell) && cell[end+4]-'0' > 9)
	if threeDigitsFollow && grouped[mark].MatchString(cell) {
		cell = groupMarks[mark].Replace(cell)
		d, end = scanNumber([]byte(cell), 0, mark)
	}
	return d, u, end == len(cell)
}

// unwrapped removes what a script prints round a number that it has not decoded, as in b'4.5\r\n'. A wrapping round
// a whole row leaves one half on its first cell and one on its last.
func unwrapped(cell string) string {
	if call, inside, ok := strings.Cut(cell, "("); ok && (call == "Decimal" || strings.HasPrefix(call, "np.")) {
		cell = inside
	}
	cell = strings.TrimPrefix(cell, "[")
	if len(cell) > 1 && (cell[0] == 'b' || cell[0] == '=') && (cell[1] == '\'' || cell[1] == '"') {
		cell = cell[1:]
	}
	cell = strings.TrimRight(strings.TrimLeft(cell, `'"`), `'"])`)
	for strings.HasSuffix(cell, `\n`) || strings.HasSuffix(cell, `\r`) {
		cell = cell[:len(cell)-2]
	}
	return strings.TrimSpace(cell)
}

func isNumber(cell string, mark byte) bool {
	_, _, ok := parseNumber(cell, mark)
	return ok
}

// marks gathers what cells tell about their decimal mark.
type marks struct {
	point, comma int
	// doubtful is a cell such as 1,234, which reads either way.
	doubtful string
}

func (m *marks) observe(cell string) {
	if !strings.ContainsAny(cell, ".,") {
		return
	}
	switch point, comma := isNumber(cell, '.'), isNumber(cell, ','); {
	case point && comma && strings.Contains(cell, ","):
		m.doubtful = cell
	case point && !comma:
		m.point++
	case comma && !point:
		m.comma++
	}
}

// mark returns zero if no cell has settled it.
func (m marks) mark() byte {
	switch {
	case m.comma > m.point:
		return ','
	case m.point > 0:
		return '.'
	}
	return 0
}
