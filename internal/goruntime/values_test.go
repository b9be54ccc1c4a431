package goruntime

import "testing"

func TestValuesWith(t *testing.T) {
	own := Values{Percent: 50, LimitBytes: 1 << 30}
	for entry, want := range map[string]string{
		"GOGC=400": "GOGC=400 GOMEMLIMIT=1GiB", "GOGC=-7": "GOGC=off GOMEMLIMIT=1GiB",
		"GOGC=": "GOGC=100 GOMEMLIMIT=1GiB", "OTHER=1": "GOGC=50 GOMEMLIMIT=1GiB",
		"GOMEMLIMIT=off": "GOGC=50 GOMEMLIMIT=off", "GOMEMLIMIT=0": "GOGC=50 GOMEMLIMIT=0",
		"GOMEMLIMIT=2048KiB": "GOGC=50 GOMEMLIMIT=2MiB", "GOMEMLIMIT=1001": "GOGC=50 GOMEMLIMIT=1001B",
		"GOGC=x": "", "GOMEMLIMIT=99999999999TiB": "", "GOMEMLIMIT=-1": "",
	} {
		got, err := own.With(entry)
		if (err != nil) != (want == "") || err == nil && got.String() != want {
			t.Errorf("%s gives %v and the error %v, want %q", entry, got, err, want)
		}
	}
}
