package analysis_test

import (
	"strings"
	"testing"
	"time"

	"leadfoot/analysis"
	"leadfoot/analysis/internal/synthetic"
	"leadfoot/recording"
)

func TestAReportShowsTheSettingsInForce(t *testing.T) {
	type history = []recording.Event
	percent := func(ms time.Duration, percent int) recording.Event {
		return recording.Settings{At: at(ms * time.Millisecond), GCPercent: percent, Procs: 4}
	}
	for name, c := range map[string]struct {
		asked   string
		history history
		inForce string
		ignored bool
	}{
		"as asked":         {"400", history{percent(1, 400)}, "400", false},
		"a start script":   {"400", history{percent(1, 100)}, "100", true},
		"the top of main":  {"400", history{percent(1, 400), percent(3, -1)}, "off", true},
		"off for a moment": {"400", history{percent(1, 400), percent(500, -1), percent(520, 400)}, "400", false},
		"nothing asked":    {"", history{percent(1, 50)}, "50", false},
		"not recorded":     {"400", nil, "", false},
	} {
		t.Run(name, func(t *testing.T) {
			run := synthetic.Usual()
			run.More = c.history
			run.Edit = editing(func(h recording.Header) recording.Event {
				h.GCSettings = map[string]string{"GOGC": c.asked}
				return h
			})
			r := analyze(t, run)
			if r.GCSettings["GOGC"] != c.asked || r.GCSettingsInForce["GOGC"] != c.inForce {
				t.Errorf("asked for %v, in force %v", r.GCSettings, r.GCSettingsInForce)
			}
			if c.ignored {
				wantMessage(t, r, "setting_ignored", "GOGC=400 was asked for, but the program had GOGC="+c.inForce)
			} else {
				wantWarnings(t, r)
			}
			for want, output := range map[string]string{
				"in force: GOGC=" + c.inForce + " GOMAXPROCS=4":             textOf(t, r, analysis.TextOptions{}),
				"GOGC=" + c.inForce + "; GOMAXPROCS=4":                      string(written(t, r.WriteHTML)),
				"\"gc_settings_in_force\": {\n    \"GOGC\": \"" + c.inForce: string(written(t, r.WriteJSON)),
			} {
				if strings.Contains(output, want) != (c.history != nil) {
					t.Errorf("%q is wanted only if settings were recorded", want)
				}
			}
		})
	}
}
