package mdl

import (
	"errors"
	"os"
	"strings"
	"testing"
)

func compile(text string) error {
	f, err := Parse(Source{"t.mdl", text})
	if err == nil {
		_, err = Check(&File{}, f)
	}
	return err
}

func TestAnErrorShowsLineColumnAndCaret(t *testing.T) {
	const want = "t.mdl:2:13: expected \";\", found \"bass\"\n      units \"µ\"  bass is counter {}\n                 ^"
	if err := compile("metric m {\r\n\tunits \"µ\"  bass is counter {}\r\n}"); err == nil || err.Error() != want {
		t.Errorf("got\n%v\nwant\n%s", err, want)
	}
}

func TestMistakesAreNamed(t *testing.T) {
	body := func(s string) string {
		return "metric m { base is counter { foreach f in $procedures { " + s + " } } }"
	}
	entry := func(s string) string { return body("append preInsn f.entry (* " + s + " *)") }
	for text, want := range map[string]string{
		"metric m {":                            `expected "}", found the end of the file`,
		"metric m { units x; }":                 "m has no base",
		"metric m { units x; units y; }":        "already has a units clause",
		"/* open":                               "never closed",
		"metric m { name “m”; }":                "straight double quotes",
		"# note":                                "comments start with //",
		"resourceList l is float { }":           "cannot compute with floats",
		"constraint c /SyncObject is default;":  "no such resources",
		"constraint c /Code is replace counter": "belongs inside the metric",
		body("") + body(""):                     "already defined at t.mdl:1:8",

		"metric m { constraint gone; base is void {} }":            "no constraint gone",
		"metric m { counter m; base is void {} }":                  "already has a variable",
		"metric m { style SampledFunction; base is wallTimer {} }": "only a counter",

		body("append preInsn f (* m++ *)"):                           "add .entry",
		body("append preInsn f.exit (* m++ *)"):                      "it has calls, entry, module, name, return",
		body("append postInsn f.return (* m++ *)"):                   "the function is gone",
		body("append preInsn f.return (* m = $arg[0] *)"):            "only at an entry",
		body("append preInsn $start.entry (* m = readAddress(0) *)"): "outside the program",
		body("foreach g in f {}"):                                    "foreach needs a list",
		body("if f.name {}"):                                         "type string, where int is needed",
		body("if m > 1 {}"):                                          "belongs in a snippet",
		body("if $constraint[0].name == \"\" {}"):                    "only within a constraint",
		body("foreach g in $procedure {}"):                           "did you mean $procedures?",
		entry("m = $return"):                                         "only at a return",
		entry("m = $arg[m]"):                                         "belongs in a snippet",
		entry("m = f.name + 1"):                                      "+ does not apply to type string",
		entry("m = 1.5"):                                             "not a whole number",
		entry("n++"):                                                 "there is no counter n",
		entry("startWallTimer(m)"):                                   "declared as counter",
		entry("startWalTimer(m)"):                                    "did you mean startWallTimer?",
		entry("m = getpid()"):                                        "cannot call into the program",
		entry("if (1) m++; else m--;"):                               "no loops, blocks or else",

		entry("m = " + strings.Repeat("(", 100_000)): "nested more than 32 deep",
		entry("m = m" + strings.Repeat("+m", 40)):    "nested more than 32 deep",
		body(strings.Repeat("{", 100_000)):           "nested more than 32 deep",
	} {
		if err := compile(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.120s\ngot %v\nwant %q", text, err, want)
		}
	}
}

func TestTheWholeGrammarIsAccepted(t *testing.T) {
	if err := compile(`
		ResourceList sizes is int { items { -1, 010, 0x20, }; flavor { unix, mpi }; library false; };
		resourceList packages is module { items { "main" } }
		constraint anywhere /Code/* is default; /* a comment, after a path that holds its opening */
		constraint inside /Code is counter { foreach f in $constraint[0].funcs
		  prepend preInsn f.entry (* setCounter(inside, 1); *) }
		metric m {
		  name "My metric"; units "kB/s"; unitsType normalized; aggregateOperator max; style SampledFunction;
		  flavor { unix }; mode developer; counter scratch; constraint anywhere; constraint inside;
		  constraint phased /GC is replace wallTimer {
		    if ($constraint[0] != "off") append preInsn $gc.entry (* startWallTimer(m) *) }
		  base is counter {
		    foreach p in packages foreach f in p.funcs foreach n in sizes
		      if (f.calls.size > n && !contains(f.module.name, $machine))
		        append postInsn f.calls constrained
		          (* if ($return[1] % 2 == n) subCounter(scratch, -uint8(m)); m -= scratch *);
		  }
		}`); err != nil {
		t.Error(err)
	}
}

func FuzzParse(f *testing.F) {
	for _, path := range []string{"../../library.mdl", "../../testdata/parse.mdl"} {
		text, err := os.ReadFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(text))
	}
	f.Fuzz(func(t *testing.T, text string) {
		if err := compile(text); err != nil {
			if _, placed := errors.AsType[*Error](err); !placed || !strings.HasSuffix(err.Error(), "^") {
				t.Errorf("an error without a place: %v", err)
			}
		}
	})
}
