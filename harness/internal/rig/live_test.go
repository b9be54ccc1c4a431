//go:build rig

package rig

import (
	"math"
	"os"
	"strconv"
	"testing"

	"leadfoot/internal/goruntime"
	"leadfoot/internal/goruntime/gccontrol"
	"leadfoot/internal/test/testtarget"
)

func TestRigWriteRuntime(t *testing.T) {
	for _, name := range []string{"tunable", "tunable-arm"} {
		t.Run(name, func(t *testing.T) {
			p := testtarget.StartTunable(t, target(name))
			has := func(percent, limit int64) func() bool {
				return func() bool { a := p.Ask(""); return a.Percent == percent && a.LimitBytes == limit }
			}
			// With this seed the arm comes first.
			cmd := leadfootCommand(t, "ab", "-o", t.TempDir(), "--meter=none", "--write-runtime",
				"--warmup=0", "--seed=8",
				"--pid", strconv.Itoa(p.Process.Pid), "--arm=GOGC=150 GOMEMLIMIT=64MiB", "--block=1s")
			if err := cmd.Start(); err != nil {
				t.Fatal(err)
			}
			eventually(t, "the arm's values", has(150, 64<<20))
			cycles := p.Ask("").Cycles
			eventually(t, "a cycle under them", func() bool { return p.Ask("").Cycles > cycles })
			_, _ = cmd.Process.Kill(), cmd.Wait()
			eventually(t, "the program's own values", has(100, math.MaxInt64))

			before := p.Ask("").AllocatedBytes
			c, err := gccontrol.Open(p.Process.Pid, os.O_RDONLY)
			if err != nil {
				t.Fatal(err)
			}
			defer c.Close() //nolint:errcheck // It is only read.
			s, err := c.Read()
			if err != nil || s.Values != goruntime.Defaults || s.AllocatedBytes < before-1<<20 ||
				s.AllocatedBytes > p.Ask("").AllocatedBytes {
				t.Errorf("the state is %+v, after the program counted %d bytes: %v", s, before, err)
			}
		})
	}
}
