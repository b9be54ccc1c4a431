package compare

import (
	"cmp"
	"slices"
	"strings"

	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/plan"
	"leadfoot/internal/text/secret"
	"leadfoot/recording"
)

func newMethod(p *plan.Plan) result.Method {
	none := []string{}
	m := result.Method{Leadfoot: none, Go: none, Kernel: none, CPU: none, Board: none, Meter: none,
		Calibration: none, Governor: none, Inputs: map[string]string{}}
	for key, digest := range p.Setup {
		if path, ok := strings.CutPrefix(key, plan.InputPrefix); ok {
			m.Inputs[path] = digest
		}
	}
	return m
}

// addToMethod notes with what a run was made.
func addToMethod(m *result.Method, r *result.Run) {
	add := func(list *[]string, value string) {
		if value != "" && !slices.Contains(*list, value) {
			*list = append(*list, value)
		}
	}
	h := r.Origin.Header
	add(&m.Leadfoot, h.Leadfoot)
	add(&m.Go, *cmp.Or(r.GoVersion, new("")))
	add(&m.Runtimes, r.RuntimeVersion)
	if m.RuntimeName == nil {
		m.RuntimeName = r.Runtime
	}
	add(&m.Kernel, h.Board.Kernel)
	add(&m.CPU, h.Board.CPU)
	if h.Board.Model != "" {
		add(&m.Board, h.Board.Model+", "+figure.Count(int64(h.Board.Cores), "core"))
	}
	for _, d := range h.Board.Domains {
		add(&m.Governor, d.Governor)
	}
	if meter := h.Meter; meter != nil {
		add(&m.Meter, meter.Name+" ("+secret.Mask(meter.Spec)+")")
		add(&m.Calibration, calibrationOf(meter))
	}
}

func calibrationOf(m *recording.Meter) string {
	text := "not calibrated"
	if m.Calibrated {
		text = "calibrated"
	}
	if m.GainError > 0 {
		text += ", gain within " + figure.Percent(m.GainError)
	}
	if m.OffsetErrorW > 0 {
		text += ", offset within " + figure.SI(m.OffsetErrorW, "W")
	}
	return text
}
