package plan

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestArmSettings(t *testing.T) {
	got, err := Arms([]string{`name=slow policy=cap:900MHz GOGC=200`, ` command='./app -n "a b"' GODEBUG=a=1,b=2 `},
		nil, false, nil)
	want := []Arm{
		{Name: "baseline"},
		{Name: "slow", Policy: "cap:900MHz", Env: map[string]string{"GOGC": "200"}},
		{Name: `./app -n "a b" GODEBUG=a=1,b=2`, Command: []string{"./app", "-n", "a b"},
			Env: map[string]string{"GODEBUG": "a=1,b=2"}},
	}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(err, diff)
	}
}

func TestSweepsAndControls(t *testing.T) {
	for _, c := range []struct {
		arms, sweeps []string
		controls     bool
		want         string
	}{
		{nil, []string{"policy=cap:all", "GOGC=50, off"}, false,
			"cap:600MHz GOGC=50|cap:600MHz GOGC=off|cap:998.4MHz GOGC=50|cap:998.4MHz GOGC=off"},
		{nil, []string{"policy=cap:60%,via=userspace,sweep,boost"}, false, "cap:60%,via=userspace,sweep|boost"},
		{nil, []string{"GODEBUG='a=1,b=2' a=2"}, false, "GODEBUG=a=1,b=2|GODEBUG=a=2"},
		{[]string{"GOGC=50"}, nil, true, "GOGC=50|baseline-2"},
		{[]string{"policy=cap:1GHz,sweep,domains=4 GOGC=50"}, nil, true,
			"cap:1GHz,sweep,domains=4 GOGC=50|always:1GHz,domains=4 GOGC=50|random:1GHz,domains=4 GOGC=50|baseline-2"},
		{[]string{"name=slow policy=cap:1GHz"}, nil, true, "slow|slow always|slow random|baseline-2"},
	} {
		arms, err := Arms(c.arms, c.sweeps, c.controls, []int{600_000, 998_400})
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, a := range arms[1:] {
			names = append(names, a.Name)
		}
		if got := strings.Join(names, "|"); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestBadArms(t *testing.T) {
	for spec, want := range map[string]string{
		"gogc=200":           `unknown setting "gogc"`,
		"cap:900MHz":         "is not KEY=VALUE",
		"command=./app -v":   "quote a value with spaces",
		"GOGC=1 GOGC=2":      "GOGC is set twice",
		"GOGC=200%":          "cannot read GOGC=200%",
		"GOMEMLIMIT=64MB":    "such as 64MiB",
		"GOMAXPROCS=0":       "from 1 up",
		"name=baseline A=1":  "always runs",
		"policy=":            "policy has no value",
		"":                   "no settings",
		"name='unterminated": "Unterminated",
	} {
		if _, err := Arms([]string{spec}, nil, false, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", spec, err, want)
		}
	}
	for sweep, want := range map[string]string{"GOGC": "give a setting and its values", "policy=cap:all": "offers none",
		"x=1,2": "unknown setting"} {
		if _, err := Arms(nil, []string{sweep}, false, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", sweep, err, want)
		}
	}
}

func FuzzArms(f *testing.F) {
	f.Add("name=a policy=cap:1GHz command='a b'", "policy=cap:all,sweep,boost")
	f.Fuzz(func(t *testing.T, spec, sweep string) {
		arms, _ := Arms([]string{spec}, []string{sweep}, true, []int{600_000})
		p := Plan{Arms: arms}
		for i, a := range arms {
			if path := p.Path(Trial{Round: 1, Arm: i}); a.Name == "" || strings.ContainsAny(path, `/\:`) {
				t.Errorf("%+v is kept in %q", a, path)
			}
		}
	})
}

func TestAPlanThatGrowsKeepsItsTrials(t *testing.T) {
	base, a, b := Arm{Name: Baseline}, Arm{Name: "a"}, Arm{Name: "b"}
	p := Plan{Format: Format, Command: []string{"x"}, Arms: []Arm{base, a}, Rounds: 1, Goal: &Goal{MostRounds: 5}}
	digest := p.Digest()
	for _, arms := range [][]Arm{{a, base}, {b}, {b, base, b}, {base, b}, {a}} {
		before := p.Trials()
		if err := p.Grow(Round{Arms: arms}); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(before, p.Trials()[:len(before)]); diff != "" || p.Digest() != digest {
			t.Errorf("the digest went from %s to %s: %s", digest, p.Digest(), diff)
		}
	}
	want := &Growth{Stopped: true, Stages: []Stage{{1, []int{0, 1}, ""}, {3, []int{2}, ""}, {4, []int{0, 2}, ""}}}
	if diff := cmp.Diff(want, p.Growth); diff != "" || p.Runs() != 9 || len(p.Trials()) != 9 {
		t.Errorf("%d runs: %s", p.Runs(), diff)
	}
	for _, stages := range [][]Stage{nil, {{2, []int{0}, ""}}, {{1, []int{3}, ""}}, {{1, []int{1, 1}, ""}}} {
		if p.Growth.Stages = stages; p.Check() == nil {
			t.Errorf("the stages %v were accepted", stages)
		}
	}
}

func TestEveryOrderIsAsLikely(t *testing.T) {
	for format := 1; format <= Format; format++ {
		checkOrders(t, format)
	}
}

func checkOrders(t *testing.T, format int) {
	t.Helper()
	p := Plan{Format: format, Arms: make([]Arm, 3), Rounds: 6000, Seed: 7}
	seen := map[string]int{}
	for round := range slices.Chunk(p.Trials(), 3) {
		seen[fmt.Sprint(round[0].Arm, round[1].Arm, round[2].Arm)]++
	}
	for _, order := range []string{"0 1 2", "0 2 1", "1 0 2", "1 2 0", "2 0 1", "2 1 0"} {
		if n := seen[order]; n < 900 || n > 1100 {
			t.Errorf("%s came %d times in 6000", order, n)
		}
	}
	other := p
	other.Seed++
	if !slices.Equal(p.Trials(), p.Trials()) || slices.Equal(p.Trials(), other.Trials()) {
		t.Error("the order does not follow the seed")
	}
}

func TestIdentity(t *testing.T) {
	p := Plan{Rounds: 5, Setup: map[string]string{"meter": "none"}}
	q := p
	if q.Budget = 0.1; p.ID() != q.ID() || len(p.Differences(q)) > 0 {
		t.Error("the budget makes another plan")
	}
	q.Rounds, q.Load, q.Setup = 6, "x", map[string]string{"meter": "ina226"}
	if got := fmt.Sprint(p.Differences(q)); got != "[load meter rounds]" || p.ID() == q.ID() {
		t.Errorf("the differences are %s", got)
	}
}
