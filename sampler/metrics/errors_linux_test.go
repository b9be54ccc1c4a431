package metrics

import (
	"io"
	"strings"
	"testing"

	"leadfoot/internal/test/testtarget"
	"leadfoot/sampler/metrics/internal/probe"
)

func TestWhatCannotBeMeasuredIsRefusedByName(t *testing.T) {
	if testing.Short() {
		t.Skip("reads an executable many times")
	}
	program := subject(t, testtarget.Options{Stripped: true})
	counting := func(function, snippet string) []string {
		return file(t, `resourceList l is procedure { items { "`+function+`" } }
			metric m { base is counter { append preInsn l[0].entry (* `+snippet+` *) } }`)
	}
	calls := []string{"calls"}
	for want, r := range map[string]Request{
		"m.mdl:1:39: the program has no function main.prase; did you mean main.parse": {
			Files: counting("main.prase", "m++"),
		},
		"did you mean main.parse":                   {Files: counting("parse", "m++")},
		"main.inlined was inlined into its callers": {Files: counting("main.inlined", "m++")},
		"runtime.memmove is assembly":               {Files: counting("runtime.memmove", "m++")},
		"only words 0 to":                           {Files: counting("main.parse", "m = $arg[16]")},
		"the program is stripped": {
			Files: counting("main.parse", `m = readSymbol("main.limit")`),
		},
		"more than 128 actions": {Files: counting("main.parse", strings.Repeat("m++;", 129))},
		`add "constraint inFunction;"`: {
			Files: counting("main.parse", "m++"), Foci: []string{"function=main.parse"},
		},
		"no code of a package sha256; did you mean crypt": {Names: calls, Foci: []string{"package=sha256"}},
		"name it, as in --focus":                          {Names: calls},
		"narrow it by one of them": {
			Names: calls, Foci: []string{"package=main,function=main.parse"},
		},
		"choose mark, or off":           {Names: calls, Foci: []string{"phase=sweep"}},
		"write it as package=NAME":      {Names: calls, Foci: []string{"main.parse"}},
		`no metric "cals"; choose from`: {Names: []string{"cals"}},
		"no metric is asked for":        {Files: file(t, "// nothing yet\n")},
		"would have no effect": {Foci: []string{"phase=mark"}, Files: file(t, `metric m { constraint inPhase;
			base is counter { append preInsn $exit.entry (* m++ *) } }`)},
		"more than 4000 probes": {Files: file(t, `metric m { base is counter {
			foreach f in $procedures append preInsn f.calls (* m++ *) } }`)},
		"narrow its loops": {Files: file(t, `metric m { base is counter {
			foreach a in $procedures foreach b in $procedures foreach c in $procedures {} } }`)},
	} {
		set, err := Load(r)
		if err == nil {
			err = set.DryRun(io.Discard, program)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v\nwant %q", err, want)
		}
	}
}

func TestEveryProcedureCanBeProbedAtOnce(t *testing.T) {
	got, _ := play(t, subject(t, testtarget.Options{Stripped: true}), "handling", "", Request{
		Files: file(t, `metric m { base is counter { foreach f in $procedures append preInsn f.entry (* m++ *) } }`),
	})
	if got["m"] < 1000 {
		t.Errorf("a whole program made %d calls", got["m"])
	}
}

func TestAKernelWithoutUprobesIsExplained(t *testing.T) {
	if err := probe.Usable(t.TempDir()); err == nil || !strings.Contains(err.Error(), "CONFIG_UPROBE_EVENTS") {
		t.Errorf("got %v", err)
	}
}

func TestADryRunListsThePointsOfAnyArchitecture(t *testing.T) {
	if testing.Short() {
		t.Skip("builds for another architecture")
	}
	set := load(t, Request{Files: []string{"testdata/parse.mdl"}})
	for _, arch := range []string{"amd64", "arm64"} {
		var out strings.Builder
		if err := set.DryRun(&out, subject(t, testtarget.Options{Stripped: true, GOARCH: arch})); err != nil {
			t.Fatal(err)
		}
		if text := out.String(); strings.Count(text, "main.parse entry") != 2 ||
			strings.Count(text, "main.parse return") != 2 ||
			!strings.Contains(text, "parse_time (program): predicted to cost") {
			t.Errorf("for %s:\n%s", arch, text)
		}
	}
	if err := set.DryRun(io.Discard, subject(t, testtarget.Options{GOARCH: "arm"})); err == nil ||
		!strings.Contains(err.Error(), "GOARCH=arm64") {
		t.Errorf("for arm: %v", err)
	}
}
