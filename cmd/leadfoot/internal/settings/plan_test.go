package settings

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"leadfoot/internal/plan"
)

type readPlan struct {
	Command []string
	Arms    []plan.Arm
	Flags   map[string]string
}

func readText(t *testing.T, text string) (p readPlan, err error) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("p.toml", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	command, flags, err := ReadPlan("p.toml")
	if err != nil {
		return p, err
	}
	p.Command, p.Flags = command, map[string]string{}
	lists := map[string][]string{}
	for _, s := range flags {
		if lists[s.Flag] = s.Values; s.Flag != "arm" && s.Flag != "sweep" {
			p.Flags[s.Flag] = s.Values[0]
		}
	}
	p.Arms, err = plan.Arms(lists["arm"], lists["sweep"], false, nil)
	return p, err
}

func TestPlanFileInEverySpelling(t *testing.T) {
	want := readPlan{
		Command: []string{"./app", "a b"},
		Flags:   map[string]string{"rounds": "1000", "keep-throttled": "true"},
		Arms: []plan.Arm{
			{Name: "baseline"},
			{Name: "it's slow", Policy: "cap:900MHz", Env: map[string]string{"GOGC": "200"}},
			{Name: "new", Command: []string{"./new", "a b"}},
			{Name: "GOGC=50 GODEBUG=a=1,b=2", Env: map[string]string{"GOGC": "50", "GODEBUG": "a=1,b=2"}},
			{Name: "GOGC=off GODEBUG=a=1,b=2", Env: map[string]string{"GOGC": "off", "GODEBUG": "a=1,b=2"}},
		},
	}
	const tables = `command = ["./app", "a b"] # comment
rounds = 1_000
keep-throttled = true

[[arm]]
name = "it's slow"
policy = "cap:900MHz"
GOGC = 200

[[arm]]
name = "new"
command = ["./new", "a b"]

[sweep]
GOGC = [50, "off"]
GODEBUG = ["a=1,b=2"]
`
	const inline = `[ab]
command = "./app 'a b'"
Rounds = 1000
keep_throttled = true
arms = [{name = "it's slow", policy = "cap:900MHz", env = {GOGC = "200"}}, {name = "new", command = "./new 'a b'"}]
sweep = {GOGC = "50,off", GODEBUG = ["a=1,b=2"]}
`
	for _, text := range []string{tables, inline, "\ufeff" + strings.ReplaceAll(tables, "\n", "\r\n")} {
		got, err := readText(t, text)
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s\n%v\n%s", text, err, diff)
		}
	}
}

func TestPlanFileErrorsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"[[arm]]\nGOGC = 50\nrounds = 3\n": `p.toml:3: unknown setting "rounds"`,
		"[[arm]]\nGOGC = [1, 2]\n":         "p.toml:2: an arm has one GOGC",
		"[sweep]\ngogc = [1]\n":            `p.toml:2: unknown setting "gogc"`,
		"[sweep]\nGOGC = []\n":             "p.toml:2: sweep.GOGC is an empty list",
		"seed = 1\nseed = 2\n":             "p.toml:2: seed is set twice",
		"[other]\nx = 1\n":                 "p.toml:2: there is no setting other.x",
		"\npolicy = cap:900MHz\n":          "p.toml:2: ",
		"arm.GOGC = 5\n":                   "starts with [[arm]]",
		"rounds = ":                        "p.toml",
	} {
		if _, err := readText(t, text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestPlanFileOfFormat1(t *testing.T) {
	command, flags, err := ReadPlan("../../../../internal/test/compat/testdata/format1/plan.toml")
	if err != nil {
		t.Fatal(err)
	}
	got := map[string][]string{"command": command[:3]}
	for _, s := range flags {
		got[s.Flag] = s.Values
	}
	want := map[string][]string{
		"command": {"./churn", "-duration", "1m"}, "board": {"sim:pi4"}, "seed": {"1"}, "rounds": {"3"},
		"warmup": {"0"},
		"ready":  {"true"}, "load": {"sleep 0.03; echo 100 requests"}, "ops": {`(\d+) requests`},
		"arm": {"name=slow policy=cap:900MHz GOGC=10"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
