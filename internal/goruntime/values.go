package goruntime

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// The values that the runtime holds for GOGC=off and for GOMEMLIMIT=off.
const (
	PercentOff = -1
	NoLimit    = math.MaxInt64
)

// Values are GOGC and GOMEMLIMIT as the runtime holds them.
type Values struct {
	Percent    int32
	LimitBytes int64
}

// Defaults are the values of a program that sets neither.
var Defaults = Values{Percent: 100, LimitBytes: NoLimit}

// Environ returns the values as KEY=VALUE, in the form that the runtime reads.
func (v Values) Environ() []string {
	limit := limitText(v.LimitBytes)
	if v.LimitBytes == 0 {
		limit = "0"
	}
	return []string{"GOGC=" + percentText(int(v.Percent)), "GOMEMLIMIT=" + limit}
}

func (v Values) String() string { return strings.Join(v.Environ(), " ") }

// With returns the values after the GOGC and GOMEMLIMIT among some KEY=VALUE settings. It passes over other keys.
func (v Values) With(env ...string) (Values, error) {
	for _, entry := range env {
		switch key, text, _ := strings.Cut(entry, "="); key {
		case "GOGC":
			percent, err := strconv.ParseInt(text, 10, 32)
			switch {
			case text == "":
				percent = int64(Defaults.Percent)
			case text == "off":
				percent = PercentOff
			case err != nil:
				return v, fmt.Errorf("%s is not a percentage; write it as 200, or off", entry)
			}
			v.Percent = int32(max(percent, PercentOff))
		case "GOMEMLIMIT":
			digits := strings.TrimRight(text, "KMGTiB")
			count, err := strconv.ParseInt(digits, 10, 64)
			shift := 10 * max(slices.Index(limitUnits, text[len(digits):]), 0)
			switch {
			case text == "" || text == "off":
				v.LimitBytes = NoLimit
			case err != nil || count < 0 || count > NoLimit>>shift:
				return v, fmt.Errorf("%s is not a size that the runtime can hold; write it as 64MiB, or off", entry)
			default:
				v.LimitBytes = count << shift
			}
		}
	}
	return v, nil
}

// CollectsLessThan reports whether v has a higher GOGC than w.
func (v Values) CollectsLessThan(w Values) bool {
	return uint32(v.Percent) > uint32(w.Percent) // As an unsigned number, off is the highest.
}
