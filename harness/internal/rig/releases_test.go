//go:build rig

package rig

import (
	"os"
	"testing"

	"leadfoot/internal/test/testenv"
	"leadfoot/sampler/gc"
)

func TestRigOldestAndNewestGo(t *testing.T) {
	for _, release := range []string{"go1.19", "go1.27"} {
		t.Run(release, func(t *testing.T) {
			churn := "churn-" + release
			if _, err := os.Stat(target(churn)); err != nil {
				testenv.Unavailable(t, "this needs "+release+": run scripts/old-go")
			}
			checkEBPF(t, churn)
			eventsCheck(t, churn, gc.Options{Source: "watch"}, "watch")
			eventsCheck(t, churn, gc.Options{Source: "poll"}, "poll")
			got, own := metricsOfProgram(t, target("subject-"+release), "sizes",
				"--metric", "allocated_bytes", "--focus", "function=main.everyKind")
			if got[0] != own["bytes"] || own["bytes"] == 0 {
				t.Error("the bytes are not the program's own")
			}
		})
	}
}
