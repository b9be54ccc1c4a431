package governor

import (
	"maps"
	"strings"
	"testing"

	"leadfoot/recording"
)

var (
	oneDomain = recording.Board{Cores: 4, Domains: []recording.Domain{
		{ID: 0, CPUs: []int{0, 1, 2, 3}, StepsKHz: []int{600000, 700000, 800000, 900000, 998400, 1100000, 1200000,
			1300000, 1400000, 1497600}},
	}}
	twoDomains = recording.Board{Cores: 4, Domains: []recording.Domain{
		{ID: 0, CPUs: []int{0, 1}, StepsKHz: []int{600000, 720000, 900000, 1200000}},
		{ID: 2, CPUs: []int{2, 3}, StepsKHz: []int{600000, 900000, 1200000, 1800000}},
	}}
)

func mustParse(tb testing.TB, text string) Spec {
	tb.Helper()
	spec, err := Parse(text)
	if err != nil {
		tb.Fatal(err)
	}
	return spec
}

func mustNew(tb testing.TB, text string, board recording.Board, seed uint64) *Policy {
	tb.Helper()
	p, err := NewPolicy(mustParse(tb, text), board.Domains, seed)
	if err != nil {
		tb.Fatal(err)
	}
	return p
}

func wantError(t *testing.T, what string, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("%s: got error %v, want one with %q", what, err, text)
	}
}

func TestFrequenciesSnapToTheTable(t *testing.T) {
	for _, c := range []struct {
		spec  string
		board recording.Board
		want  map[int]int
	}{
		{"", oneDomain, nil},
		{"stock", recording.Board{}, nil},
		{"cap:900MHz", oneDomain, map[int]int{0: 900000}},
		{" CAP:0.9 ghz ", oneDomain, map[int]int{0: 900000}},
		{"cap:980000kHz", oneDomain, map[int]int{0: 900000}},
		{"cap:998MHz", oneDomain, map[int]int{0: 998400}},
		{"cap:1.5GHz", oneDomain, map[int]int{0: 1497600}},
		{"cap:40%", oneDomain, map[int]int{0: 600000}},
		{"cap:60%", twoDomains, map[int]int{0: 720000, 2: 900000}},
		{"cap:1500MHz", twoDomains, map[int]int{0: 1200000, 2: 1200000}},
		{"cap:900MHz,domains=2,sweep,via=userspace", twoDomains, map[int]int{2: 900000}},
		{"cap:900MHz,domains=0,2", twoDomains, map[int]int{0: 900000, 2: 900000}},
		{"steer:720MHz", twoDomains, map[int]int{0: 720000}},
		{"steer:900MHz,domains=2", twoDomains, map[int]int{2: 900000}},
		{"boost", twoDomains, map[int]int{0: 1200000, 2: 1800000}},
		{"boost,domains=0+2", twoDomains, map[int]int{0: 1200000, 2: 1800000}},
		{"boost:800MHz", twoDomains, map[int]int{0: 900000, 2: 900000}},
		{"boost:1GHz", oneDomain, map[int]int{0: 998400}},
		{"adaptive:5%", oneDomain, map[int]int{0: 0}},
	} {
		if got := mustNew(t, c.spec, c.board, 0).Governed().KHz; !maps.Equal(got, c.want) {
			t.Errorf("%q snaps to %v, want %v", c.spec, got, c.want)
		}
	}
}

func TestParseNamesTheMistake(t *testing.T) {
	for spec, want := range map[string]string{
		"turbo":                            "no such policy",
		":":                                "no such policy",
		"stock:1GHz":                       "takes no argument",
		"cap":                              "cap:1.5GHz",
		"cap:900":                          "with its unit",
		"cap:-1GHz":                        "with its unit",
		"cap:nanMHz":                       "with its unit",
		"cap:1e30GHz":                      "with its unit",
		"always:120%":                      "always:70%",
		"adaptive":                         "adaptive:5%",
		"adaptive:0%":                      "adaptive:5%",
		"adaptive:1GHz":                    "adaptive:5%",
		"cap:1GHz,fast":                    `unknown option "fast"`,
		"cap:1GHz,via=magic":               "via=userspace",
		"cap:1GHz,domains=big":             "not a domain",
		"cap:1GHz,domains=0,domains=2":     "twice",
		"always:1GHz,sweep":                "through sweep",
		"boost,via=userspace":              "nothing to raise",
		"steer:1GHz,domains=0+2":           "one domain",
		"cap:1GHz,via=ceiling,via=ceiling": "twice",
	} {
		_, err := Parse(spec)
		wantError(t, spec, err, want)
	}
}

func TestCheck(t *testing.T) {
	fixed := recording.Board{Domains: []recording.Domain{{StepsKHz: []int{1500000}}}}
	offline := recording.Board{Domains: []recording.Domain{twoDomains.Domains[0], {ID: 2}}}
	for _, c := range []struct {
		spec         string
		board        recording.Board
		events, want string
	}{
		{"stock", recording.Board{}, "gctrace", ""},
		{"always:900MHz", oneDomain, "none", ""},
		{"cap:900MHz", oneDomain, "poll", ""},
		{"steer:900MHz,sweep", twoDomains, "auto", ""},
		{"cap:900MHz,domains=0", offline, "watch", ""},
		{"cap:900MHz", offline, "watch", "offline"},
		{"cap:900MHz", recording.Board{}, "ebpf", "no cpufreq"},
		{"cap:500MHz", oneDomain, "ebpf", "from 600 MHz to 1497.6 MHz"},
		{"cap:2GHz", twoDomains, "ebpf", "out of range"},
		{"cap:10%", oneDomain, "ebpf", "out of range"},
		{"cap:100%", fixed, "ebpf", "only one frequency"},
		{"cap:900MHz,domains=1", twoDomains, "ebpf", "choose from 0, 2"},
		{"random:900MHz", oneDomain, "gctrace", "too late"},
		{"boost", oneDomain, "none", "nothing to act on"},
		{"cap:900MHz,sweep", oneDomain, "watch", "end of sweep"},
		{"steer:900MHz", twoDomains, "watch", "which thread"},
		{"steer:900MHz", oneDomain, "ebpf", "share one clock"},
		{"steer:900MHz", recording.Board{Cores: 2, Domains: twoDomains.Domains}, "ebpf", "this board has 2"},
	} {
		err := mustParse(t, c.spec).Check(c.board, c.events)
		if c.want != "" {
			wantError(t, c.spec, err, c.want)
		} else if err != nil {
			t.Errorf("%s with %s: %v", c.spec, c.events, err)
		}
	}
}
