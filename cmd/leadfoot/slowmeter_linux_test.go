package main

import (
	"strings"
	"testing"

	"leadfoot/internal/test/testboard"
)

// steadyMeterBoard returns the fixture of a Pi 4 whose hwmon meter always reads 3.06 W.
func steadyMeterBoard(t *testing.T) string {
	t.Helper()
	board := testboard.Fixture(t, "pi4")
	plugSteadyMeter(t, board)
	return board
}

func plugSteadyMeter(t *testing.T, board string) {
	t.Helper()
	for name, value := range map[string]string{
		"name": "ina226", "curr1_input": "600", "in1_input": "5100", "update_interval": "35",
	} {
		testboard.Write(t, board, "sys/class/hwmon/hwmon0/"+name, value)
	}
}

// withSlowMeter runs a command with a meter as slow as a Pi 5's own, and returns its words.
func withSlowMeter(t *testing.T, command string, args ...string) string {
	t.Helper()
	args = append([]string{command, "--meter=hwmon:period=250ms", "--root=" + steadyMeterBoard(t)}, args...)
	cmd := leadfootIn(t, t.TempDir(), args...)
	cmd.Env, cmd.Stderr = append(cmd.Environ(), briefDemo+"=1"), nil
	printed, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, printed)
	}
	return strings.Join(strings.Fields(string(printed)), " ")
}

func TestRunsTooShortForTheMeterHaveEnergyButNoVerdict(t *testing.T) {
	t.Parallel()
	text := withSlowMeter(t, "ab", "--idle=0", "--cool-wait=0", "--rounds=3", "--warmup=0", "--arm=A=1",
		"--", "sleep", "0.05")
	if !strings.Contains(text, "A=1 has no verdict: the meter reads only every") || strings.Contains(text, "Left out") {
		t.Error(text)
	}
}

func TestDemoLeavesOutItsExperimentForASlowMeter(t *testing.T) {
	t.Parallel()
	if text := withSlowMeter(t, "demo"); !strings.Contains(text, "too slow for the demo's short experiment") {
		t.Error(text)
	}
}
