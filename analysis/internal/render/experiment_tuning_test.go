package render

import (
	"slices"
	"strings"
	"testing"

	"leadfoot/analysis/internal/result"
)

func TestLinesToPaste(t *testing.T) {
	const monitor = "sudo leadfoot monitor --match server --policy cap:600MHz"
	env := map[string]string{"GOGC": "off", "GOMEMLIMIT": "99MiB"}
	for name, c := range map[string]struct {
		e      result.Experiment
		policy string
	}{
		"a batch job": {
			result.Experiment{},
			"sudo env GOGC=off GOMEMLIMIT=99MiB leadfoot run --policy cap:600MHz -- ./start.sh 'a b'",
		},
		"a service behind a script": {result.Experiment{Load: "load"}, monitor},
		"a running process":         {result.Experiment{Live: &result.Live{}}, monitor},
	} {
		c.e.Command, c.e.Tuning = []string{"./start.sh", "a b"}, &result.Tuning{Program: "/opt/server"}
		c.e.Arms = []result.Arm{{Name: "arm", Env: env, Policy: "cap:600MHz"}}
		c.e.Choice = &result.Choice{Name: "arm", Env: env}
		var got []string
		for _, line := range (&Experiment{&c.e}).linesToPaste() {
			got = append(got, line.Value)
		}
		want := []string{"export GOGC=off GOMEMLIMIT=99MiB", "Environment=GOGC=off GOMEMLIMIT=99MiB",
			"ENV GOGC=off GOMEMLIMIT=99MiB", c.policy}
		if !slices.Equal(got, want) {
			t.Errorf("%s has %q", name, got)
		}
	}
}

func TestABatteryThatLosesHours(t *testing.T) {
	e := Experiment{&result.Experiment{Choice: &result.Choice{Name: "arm",
		Battery: &result.Battery{CapacityWh: 37, BaselineH: 11, GainedH: -2, LowH: -3, HighH: -1}}}}
	if got := e.batterySentences()[1]; !strings.HasSuffix(got, "it loses 2.00 h (1.00 to 3.00).") {
		t.Error(got)
	}
}
