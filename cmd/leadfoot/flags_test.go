package main

import (
	"cmp"
	"io"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func TestOnlyListsMayBeGivenTwice(t *testing.T) {
	t.Setenv("LEADFOOT_CONFIG_DIR", t.TempDir())
	operands := map[string][]string{"report": {"a"}, "diff": {"a", "b"}}
	for _, command := range commands {
		cmd := command()
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if repeats(f) || f.Name == "plan" { // A plan is read before the flags are checked.
				return
			}
			flag := "--" + f.Name + "=" + cmp.Or(f.NoOptDefVal, map[string]string{"duration": "1s"}[f.Value.Type()],
				"1")
			var stderr strings.Builder
			status := execute(append([]string{cmd.Name(), flag, flag}, operands[cmd.Name()]...), nil, io.Discard,
				&stderr)
			if status == 0 || !strings.Contains(stderr.String(), "--"+f.Name+" is given twice") {
				t.Errorf("%s %s twice: status %d: %s", cmd.Name(), flag, status, &stderr)
			}
		})
	}
}
