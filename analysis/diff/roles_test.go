package diff

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"leadfoot/analysis/internal/synthetic"
	"leadfoot/recording"
)

// collecting saves a recording with a sample of each of two roles. Without mark
// times its power can be fitted, and the collector's share is not known.
func collecting(t *testing.T, path string, markTimes bool) string {
	t.Helper()
	run := synthetic.Usual()
	run.Edit = func(e recording.Event) recording.Event {
		if c, ok := e.(recording.Cycle); ok && !markTimes {
			c.Work = nil
			return c
		}
		return e
	}
	run.More = []recording.Event{
		recording.Profiling{Period: time.Millisecond, Callers: true},
		recording.Location{ID: 1, Frames: []recording.Frame{{Function: "main.main"}}},
		recording.Location{ID: 2, Frames: []recording.Frame{{Function: "runtime.gcBgMarkWorker"}}},
		recording.StackSamples{
			{At: synthetic.Start + 1, Used: time.Millisecond, Stack: []uint32{1}},
			{At: synthetic.Start + 2, Used: time.Millisecond, Stack: []uint32{2}},
		},
	}
	return save(t, path, run.Bytes(t))
}

func TestRolesHaveNoEnergyWhereTheCollectorHasNone(t *testing.T) {
	t.Chdir(t.TempDir())
	known, unknown := collecting(t, "known.lfr", true), collecting(t, "unknown.lfr", false)
	for _, c := range []struct {
		a, b, sample string
		hasA, hasB   bool
		row          string
	}{
		{known, known, "energy", true, true, `\S+ .J +\S+ .J +0 J`},
		{known, unknown, "energy", true, false, `\S+ .J +- +-`},
		{unknown, known, "energy", false, true, `- +\S+ .J +-`},
		{unknown, unknown, "cpu", true, true, `1.00 ms +1.00 ms +0 s`},
	} {
		r := compare(t, c.a, c.b, Options{Sample: c.sample})
		both := c.hasA && c.hasB
		if len(r.Roles) != 2 || r.A.Total <= 0 || r.B.Total <= 0 {
			t.Fatalf("%+v: %+v", c, r)
		}
		for _, role := range r.Roles {
			if (role.A != nil) != c.hasA || (role.B != nil) != c.hasB || (role.Delta != nil) != both {
				t.Errorf("%+v: %+v", c, role)
			}
		}
		warned := slices.ContainsFunc(r.Warnings,
			func(w recording.Warning) bool { return w.Code == "collector_unknown" })
		var text strings.Builder
		err := r.WriteText(&text, TextOptions{})
		if err != nil || warned == both || !regexp.MustCompile(`\n +collector +`+c.row).MatchString(text.String()) {
			t.Errorf("%+v: %v:\n%s", c, err, &text)
		}
	}
}

func TestSummarySaysThatRolesAreNotTested(t *testing.T) {
	t.Chdir(t.TempDir())
	a := saveCounts(t, "a", map[string]int64{"main.main": 50, "runtime.gcBgMarkWorker": 1})
	b := saveCounts(t, "b", map[string]int64{"main.main": 50, "runtime.gcBgMarkWorker": 3})
	if text := compare(t, a, b, Options{}).summary(); !strings.HasSuffix(text, "the totals by role are not tested.") {
		t.Error(text)
	}
}

// The runtime enters its collector through functions that have no role, and a
// side that seldom collects may have no sample in them.
func TestAChangeHasTheRoleOfWhereItsWeightLies(t *testing.T) {
	t.Chdir(t.TempDir())
	const (
		parse  = "main.main;main.parse;runtime.mallocgc"
		format = "main.main;main.format;runtime.mallocgc"
		credit = ";runtime.deductAssistCredit"
		assist = credit + ";runtime.gcAssistAlloc"
		forced = "main.main;runtime.GC"
		start  = ";runtime.gcStart"
		write  = "main.main;main.audit;syscall.write;[kernel]"
	)
	a := saveCounts(t, "a", map[string]int64{parse: 2000, format: 2000})
	for name, c := range map[string]struct {
		more map[string]int64
		want []string
	}{
		"assists": {
			map[string]int64{parse + assist: 500, format + assist: 400, parse + credit: 20}, []string{"assist"},
		},
		"half of it": {map[string]int64{
			parse + assist: 300, format + assist: 200, parse + credit: 200, format + credit: 200,
		}, []string{"application"}},
		"own code":     {map[string]int64{parse + credit: 80, format + credit: 70}, []string{"application"}},
		"just a burst": {map[string]int64{parse + assist: 80, format + assist: 70}, nil},
		"two roles": {map[string]int64{
			forced + start: 300, forced + ";runtime.sweepone": 200, forced + start + ";runtime.sweepone": 200,
		}, []string{"sweep"}},
		"a burst of two": {
			map[string]int64{"main.main;runtime.mallocgc" + assist: 110, "main.main;runtime.mallocgc" + start: 40}, nil,
		},
		"kernel":           {map[string]int64{write: 300}, []string{"application"}},
		"a kernel's burst": {map[string]int64{write: 150}, nil},
	} {
		c.more[parse], c.more[format] = 2000, 2000
		r := compare(t, a, saveCounts(t, name, c.more), Options{Target: 1})
		var roles []string
		for _, change := range r.Changes {
			roles = append(roles, change.Role)
		}
		if !slices.Equal(roles, c.want) {
			t.Errorf("%s: roles %q, want %q: %+v", name, roles, c.want, r.Changes)
		}
	}
}
