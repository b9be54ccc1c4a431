package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/text/plaintext"
)

// A Model writes the reports of a model.
type Model struct{ *result.Model }

// WriteJSON writes the model as one JSON object.
func (m Model) WriteJSON(w io.Writer) error { return plaintext.JSON(w).Encode(m.Model) }

// WriteText writes the model for a terminal.
func (m Model) WriteText(w io.Writer) error {
	tail := fmt.Sprintf("  (%d clocks, %d rounds, seed %d)", len(m.Clocks), m.Rounds, m.Seed)
	heading := []string{figure.Shorten(plaintext.Command(m.Command), figure.Columns-len(tail)) + tail}
	if len(m.Shared) > 0 {
		heading = append(heading, wrapSafely("With ", strings.Join(m.Shared, " "))...)
	}
	heading = append(heading, provenance(m.Source, m.Board, m.Rail))
	notes := []string{
		fmt.Sprintf("A cap holds during each cycle, and is compared with %s throughout.", m.topClock()),
		"Intervals hold for all caps at once, with 95% confidence.",
	}
	return writeLines(w, paragraphs(heading, figure.Fill(m.answer()), m.textCaps(), figure.Fill(notes),
		m.textClocks(), warningLines(m.Warnings)))
}

func (m Model) topClock() string { return kilohertz(float64(m.Clocks[len(m.Clocks)-1].KHz)) }

// answer says whether the collector waits on memory, and which cap would pay.
func (m Model) answer() []string {
	share := func(b result.Bounded) string {
		return fmt.Sprintf("%.0f%% of its time (%.0f%% to %.0f%%)", 100*b.Estimate, 100*b.Low, 100*b.High)
	}
	sentences := []string{
		fmt.Sprintf("At %s the collector waits on memory for %s.", m.topClock(), share(m.CollectorWait)),
		fmt.Sprintf("The application waits for %s.", share(m.ApplicationWait)),
	}
	if m.BestCapKHz != nil {
		best := m.Caps[slices.IndexFunc(m.Caps, func(c result.PredictedCap) bool { return c.KHz == *m.BestCapKHz })]
		return append(sentences,
			fmt.Sprintf("The best cap is %s.", kilohertz(float64(best.KHz))),
			fmt.Sprintf("It is predicted to change energy by %s, and time by %s.",
				&best.EnergyChange, &best.TimeChange),
			fmt.Sprintf("Test it with \"leadfoot ab --arm policy=cap:%s\".",
				strings.ReplaceAll(kilohertz(float64(best.KHz)), " ", "")))
	}
	most := 0.0
	for _, c := range m.Caps {
		most = max(most, -c.EnergyChange.Low)
	}
	if most == 0 {
		return append(sentences, "No cap pays: each is predicted to cost energy.")
	}
	if most >= 1 {
		return append(sentences, "No cap is shown to pay. The rounds differ too much to say more.")
	}
	return append(sentences, fmt.Sprintf("No cap is shown to pay, and none would save more than %s of the energy.",
		figure.Percent(most)))
}

func (m Model) textCaps() []string {
	rows := [][]string{{"Predicted", "energy", "change", "time", "change", ""}}
	for _, c := range slices.Backward(m.Caps) {
		verdict := string(c.Verdict)
		if c.Verdict == result.Inconclusive {
			verdict = ""
		}
		rows = append(rows, []string{kilohertz(float64(c.KHz)), figure.SI(c.EnergyJ, "J"), shortChange(&c.EnergyChange),
			figure.Seconds(c.TimeS), shortChange(&c.TimeChange), verdict})
	}
	return figure.Table("rrrrrl", rows)
}

func (m Model) textClocks() []string {
	power := func(b result.Bounded) string { return figure.Within(b.Estimate, b.High-b.Estimate, "W") }
	rows := [][]string{
		{"Runs at", "", "", "CPU time:", "", "power:", ""},
		{"one clock", "energy", "time", "collector", "other", "during GC", "between"},
	}
	for _, c := range slices.Backward(m.Clocks) {
		rows = append(rows, []string{kilohertz(float64(c.KHz)), figure.SI(c.EnergyJ, "J"), figure.Seconds(c.TimeS),
			figure.Seconds(c.CollectorCPUS), figure.Seconds(c.ApplicationCPUS),
			power(c.PowerDuringGCW), power(c.PowerBetweenGCW)})
	}
	return append(figure.Table("rrrrrii", rows), "The idle board draws "+watts(m.IdlePowerW)+".")
}
