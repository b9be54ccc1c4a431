//go:build rig

package rig

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"leadfoot/analysis"
	"leadfoot/internal/test/testtarget"
)

func TestRigAllocators(t *testing.T) {
	setSys(t, "/proc/sys/kernel/perf_event_paranoid", "2") // as on Raspberry Pi OS
	for _, source := range []string{"ebpf", "watch"} {
		t.Run(source, func(t *testing.T) {
			out := filepath.Join(testtarget.PublicDir(t), "run.lfr")
			cmd := leadfootCommand(t, "run", "-q", "-o", out, "--meter", "none", "--events", source, "--allocators",
				"--", target("shares"), "-mb", "150")
			if source == "watch" {
				asUser(cmd)
			}
			printed, err := cmd.CombinedOutput()
			if err != nil {
				t.Fatalf("%v: %s", err, printed)
			}
			var r analysis.Report
			if err := json.Unmarshal([]byte(leadfoot(t, "report", out, "--format", "json").stdout), &r); err != nil {
				t.Fatal(err)
			}
			shares := map[string]float64{}
			for _, a := range r.Allocators {
				shares[a.Function] = a.Share
			}
			t.Log(shares, r.Warnings)
			for function, want := range map[string]float64{"main.seventy": 0.7, "main.twenty": 0.2, "main.ten": 0.1} {
				if math.Abs(shares[function]-want) > 0.05 {
					t.Errorf("%s has %.3f of the bytes, want %.1f", function, shares[function], want)
				}
			}
			if !strings.Contains(string(printed), fmt.Sprintf("numgc %d\n", len(r.Cycles))) {
				t.Errorf("%d cycles, but the program printed %s", len(r.Cycles), printed)
			}
		})
	}
}

func TestRigAllocatorsRefuses32BitProgram(t *testing.T) {
	out, err := leadfootCommand(t, "run", "-o", filepath.Join(t.TempDir(), "run.lfr"), "--meter", "none",
		"--allocators", "--", target("brief-arm")).CombinedOutput()
	if err == nil || !strings.Contains(string(out), "--allocators") || !strings.Contains(string(out), "GOARCH=arm64") {
		t.Errorf("%v: %s", err, out)
	}
}
