package live

import (
	"strings"
	"testing"
	"time"

	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/harness/internal/run"
	"leadfoot/internal/test/testtarget"
)

// failureOf makes a block of an arm that is added after the baseline was checked, and returns why it does not count.
func failureOf(t *testing.T, p *testtarget.RunningTunable, env ...string) string {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	r, err := New(Options{
		Run:   run.Options{PID: p.Process.Pid, Board: "sim:pi4", Root: t.TempDir()},
		Block: 50 * time.Millisecond, WriteRuntime: true,
	})
	must(err)
	baseline := trial.Request{Arm: "baseline", Command: Command(p.Process.Pid)}
	arm := trial.Request{Arm: "arm", Command: baseline.Command, Env: env}
	for _, arms := range [][]trial.Request{{baseline}, {baseline, arm}} {
		_, err := r.Check(arms)
		must(err)
	}
	before := p.Ask("")
	b, err := r.Prepare(t.Context(), arm)
	must(err)
	must(b.Start())
	if now := p.Ask(""); now.Percent != before.Percent || now.LimitBytes != before.LimitBytes {
		t.Errorf("the program had %+v, and has %+v in the block", before, now)
	}
	result, err := b.Finish()
	must(err)
	return result.Failure
}

func TestBlockDoesNotCountUnlessItsSettingLands(t *testing.T) {
	defer func(old time.Duration) { leastLanding = old }(leastLanding)
	leastLanding = 0
	p := testtarget.StartTunable(t, testtarget.Tunable(t, testtarget.Options{}), "GOGC=100000")
	if failure := failureOf(t, p); !strings.Contains(failure, "did not collect twice") {
		t.Errorf("the failure is %q", failure)
	}
}

func TestRefusedArmOfASearchIsNotTried(t *testing.T) {
	p := testtarget.StartTunable(t, testtarget.Tunable(t, testtarget.Options{}))
	for _, setting := range []string{"GOMEMLIMIT=1MiB", "GOMAXPROCS=1"} {
		failure := failureOf(t, p, setting)
		if !strings.Contains(failure, "was not tried") || strings.Contains(failure, "Give the arm") {
			t.Errorf("the failure of %s is %q", setting, failure)
		}
	}
}
