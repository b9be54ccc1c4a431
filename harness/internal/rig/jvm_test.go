//go:build rig

package rig

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"leadfoot/internal/test/testjvm"
	"leadfoot/recording"
)

// smallJVM returns a command that logs its pauses. Under emulation they take tens of milliseconds.
func smallJVM(t *testing.T, collector, log string) []string {
	t.Helper()
	if _, err := os.Stat("/usr/bin/java"); err != nil {
		t.Skip("the guest has a JVM only with scripts/rig -java on")
	}
	return []string{"java", "-XX:+Use" + collector + "GC", "-Xms24m", "-Xmx24m", "-Xmn4m", "-XX:TieredStopAtLevel=1",
		testjvm.LogOption(log), "-cp", target(""), "Churn", "40", "4"}
}

func TestRigJVMIsMeasured(t *testing.T) {
	setAIN(t, 0, 2.5+0.185) // An ACS714 carrying 1 A.
	for collector, events := range map[string]string{"G1": "watch", "Serial": "poll"} {
		t.Run(collector, func(t *testing.T) {
			out, log := "/home/user/"+collector+".lfr", "/home/user/"+collector+".log"
			cmd := leadfootCommand(t, append([]string{"run", "-o", out, "--force",
				"--meter", "ads1115:bus=1,addr=0x48,sensor=acs714,volts=5", "--"}, smallJVM(t, collector, log)...)...)
			if events == "poll" {
				asUser(cmd) // Debian forbids perf events to an ordinary user.
			}
			o := finish(t, cmd)
			if t.Log(o.stderr); o.status != 0 {
				t.Fatalf("exit status %d\n%s", o.status, o.stdout)
			}
			var r struct {
				Runtime, Events string
				EnergyJ         *float64   `json:"energy_j"`
				MeanPowerW      float64    `json:"mean_power_w"`
				MissedCycles    int        `json:"missed_cycles"`
				Cycles          []struct{} `json:"cycles"`
				GCCost          struct {
					EnergyJ float64 `json:"energy_j"`
				} `json:"gc_cost"`
			}
			if err := json.Unmarshal([]byte(leadfoot(t, "report", out, "--format", "json").stdout), &r); err != nil {
				t.Fatal(err)
			}
			_, logged := testjvm.Logged(t, log)
			exact := len(r.Cycles)+r.MissedCycles == len(logged) && (events == "poll" || r.MissedCycles == 0)
			// A guest that stalls leaves gaps in the readings, and then has no energy to divide.
			priced := r.EnergyJ == nil || r.GCCost.EnergyJ > 0
			if r.Runtime != "hotspot" || r.Events != events || !exact || !priced ||
				r.MeanPowerW < 4.9 || r.MeanPowerW > 5.1 {
				t.Errorf("the JVM logged %d pauses, and the report has %+v", len(logged), r)
			}
		})
	}
}

// The kernel's own trace says when the clock was capped.
func TestRigJVMIsCappedInPausesOnly(t *testing.T) {
	useKernelGovernors(t, "performance", "performance")
	out, log := filepath.Join(t.TempDir(), "run.lfr"), filepath.Join(t.TempDir(), "gc.log")
	command := smallJVM(t, "Serial", log)
	trace := traceCPUFreq(t, func() {
		leadfoot(t, append(strings.Fields("run --meter none --policy cap:900MHz -o "+out+" --"), command...)...)
	})
	checkGovernorWarnings(t, out)
	trace = slices.DeleteFunc(trace, func(e cpufreqEvent) bool { return e.domain != 2 || e.kHz == 0 })
	capped := func(from, to recording.Time) (sum time.Duration) {
		for i, e := range trace[:len(trace)-1] {
			if e.kHz <= rigCap {
				sum += max(0, min(to, trace[i+1].at).Sub(max(from, e.at)))
			}
		}
		return sum
	}
	cycles := governorEvents(t, out, recording.All[recording.Cycle])
	if len(cycles) < 5 || len(trace) < 2 || trace[len(trace)-1].kHz <= rigCap {
		t.Fatalf("%d pauses, and the clock went %+v", len(cycles), trace)
	}
	var inside, paused time.Duration
	for _, c := range cycles {
		t.Logf("%v of a pause of %v was capped", capped(c.Start(), c.End), c.End.Sub(c.Start()))
		inside, paused = inside+capped(c.Start(), c.End), paused+c.End.Sub(c.Start())
	}
	first, last := cycles[0].Start(), cycles[len(cycles)-1].End
	outside, between := capped(0, last)-inside, last.Sub(first)-paused
	t.Logf("%v of %v between pauses was capped", outside, between)
	// The guest can stall, so this shows only that the cap follows the pauses.
	if inside < paused/2 || outside > between/2 {
		t.Errorf("%v of %v in pauses was capped, and %v of %v between them", inside, paused, outside, between)
	}
}
