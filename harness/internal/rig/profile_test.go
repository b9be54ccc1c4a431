//go:build rig

package rig

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
)

// profileStacks runs churn, and returns its samples by role and by stack, which
// is spelled from the root.
func profileStacks(t *testing.T, program, cycles string) (byRole map[string]map[string]int64, comments string) {
	t.Helper()
	out := filepath.Join(t.TempDir(), "run.lfr")
	leadfoot(t, "run", "-o", out, "--meter", "none",
		"--profile", "--", target(program), "-cycles", cycles, "-live", "1")
	p, err := profile.ParseData([]byte(leadfoot(t, "report", out, "--format", "pprof").stdout))
	if err != nil {
		t.Fatal(err)
	}
	byRole = map[string]map[string]int64{}
	for _, s := range p.Sample {
		var names []string
		for _, l := range s.Location {
			for _, line := range l.Line {
				names = append(names, line.Function.Name)
			}
		}
		slices.Reverse(names)
		role := s.Label["role"][0]
		if byRole[role] == nil {
			byRole[role] = map[string]int64{}
		}
		byRole[role][strings.Join(names, " ")] += s.Value[0]
	}
	return byRole, strings.Join(p.Comments, "\n")
}

func samplesWith(stacks map[string]int64, text string) (n int64) {
	for stack, count := range stacks {
		if strings.Contains(stack, text) {
			n += count
		}
	}
	return n
}

// The frame that the kernel makes for a signal holds whatever the link register
// did, which may be stale. That frame lies under the handler, and then under the
// vDSO's code that returns from it. morestack is called before its caller has a
// frame, so there that caller's own caller is not on record.
var mayMisplaceCaller = regexp.MustCompile(`runtime\.sigtramp|\[not Go]|runtime\.morestack`)

func TestRigProfile(t *testing.T) {
	byRole, comments := profileStacks(t, "churn-pie", "12")
	t.Log(comments)
	for role, stacks := range byRole {
		t.Logf("%s: %d samples, %d without a caller",
			role, samplesWith(stacks, ""), samplesWith(stacks, "[caller lost]"))
	}
	app, assists := byRole["application"], byRole["assist"]
	// Only mallocgc calls its variants, and only newobject calls it from here. A
	// caller lost in a prologue or an epilogue would show as a short cut.
	if samplesWith(app, "main.tree main.tree runtime.newobject runtime.mallocgc ") == 0 {
		t.Errorf("no sample of allocation: %v", app)
	}
	for _, shortCut := range []string{
		"main.tree runtime.mallocgc", "runtime.newobject runtime.mallocgcSmall", "runtime.newobject runtime.newobject",
	} {
		for stack, n := range app {
			if strings.Contains(stack, shortCut) && !mayMisplaceCaller.MatchString(stack) {
				t.Errorf("%d samples have the call %q: %s", n, shortCut, stack)
			}
		}
	}
	var placed int64
	for stack, n := range assists {
		if before, _, ok := strings.Cut(stack, "runtime.mallocgc"); ok && strings.Contains(before, "main.main") {
			placed += n
		}
	}
	if all := samplesWith(assists, ""); all == 0 || placed < all*3/4 {
		t.Errorf("%d of %d assists are under the program's allocations: %v", placed, all, assists)
	}
	if samplesWith(byRole["mark_worker"], "runtime.gcDrain") == 0 || len(byRole["sweep"]) == 0 {
		t.Error("no sample of a mark worker, or none of sweeping")
	}
}

func TestRigProfileWithoutFramePointers(t *testing.T) {
	byRole, comments := profileStacks(t, "churn-arm", "4")
	if samplesWith(byRole["application"], "main.tree") == 0 || !strings.Contains(comments, "no frame pointers") {
		t.Errorf("comments %q, samples %v", comments, byRole)
	}
}
