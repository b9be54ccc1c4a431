//go:build rig

package rig

import (
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"leadfoot/analysis"
)

func TestRigExperiment(t *testing.T) {
	setINA(t, 0.005, 5) // 0.5 A through 10 mΩ.
	// A slow meter, because a busy host stalls the guest and so leaves gaps in a fast one.
	bindINA226Hwmon(t)
	policy := filepath.Join(cpufreqDir, "policy2")
	setSys(t, filepath.Join(policy, "scaling_governor"), "performance")
	// The kernel's own account of the time at 900 MHz, in hundredths of a second.
	slowTicks := func() int {
		fields := strings.Fields(readSys(t, policy, "stats/time_in_state"))
		ticks, err := strconv.Atoi(fields[3])
		if err != nil || fields[2] != "900000" {
			t.Fatalf("time_in_state is %v", fields)
		}
		return ticks
	}
	before, dir := slowTicks(), filepath.Join(t.TempDir(), "out")
	t.Log(leadfoot(t, "ab", "-o", dir, "--rounds=3", "--warmup=0", "--idle=0", "--meter=hwmon:period=1s",
		"--arm=policy=cap:900MHz", "--", target("churn"), "-cycles=4", "-live=1", "-workers=1").stdout)

	e, err := analysis.AnalyzeExperiment(dir)
	if err != nil {
		t.Fatal(err)
	}
	var slow [2]float64
	for i, a := range e.Arms {
		if a.Runs == 0 || math.Abs(*a.EnergyJ / *a.TimeS - 2.5) > 0.0125 {
			t.Fatalf("%s does not read 2.5 W: %+v", a.Name, a)
		}
		for _, f := range a.Frequencies {
			if f.Domain == 2 && f.KHz == 900_000 {
				slow[i] = f.Share
			}
		}
	}
	if slow[0] != 0 || slow[1] == 0 || slow[1] == 1 || slowTicks() <= before {
		t.Errorf("shares of the time at 900 MHz: %v; the kernel counts %d ticks", slow, slowTicks()-before)
	}
	if e.Source != "measured" || !e.Complete || *e.Arms[1].PolicyKHz != 900_000 {
		t.Errorf("%s: %s", e.Source, e.Summary)
	}
	eventually(t, "the board's own ceiling", func() bool { return readSys(t, policy, "scaling_max_freq") == "1800000" })
}
