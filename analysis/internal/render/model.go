package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"leadfoot/analysis/internal/render/page"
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
	tail := "  (" + m.design() + ")"
	heading := []string{figure.Shorten(plaintext.Command(m.Command), figure.Columns-len(tail)) + tail}
	if len(m.Shared) > 0 {
		heading = append(heading, wrapSafely("With ", strings.Join(m.Shared, " "))...)
	}
	return writeLines(w, paragraphs(figure.Fill(m.answer()), append(heading, m.provenance()),
		textOfTable("rrrrrl", m.capsTable()), figure.Fill(m.capsNotes()),
		append(textOfTable("rrrrri", m.clocksTable()), m.idleSentence()), warningLines(m.Warnings)))
}

func (m Model) provenance() string { return provenance(m.Source, m.Board, m.Rail) }

func (m Model) design() string {
	return fmt.Sprintf("%d clocks, %d rounds, seed %d", len(m.Clocks), m.Rounds, m.Seed)
}

func (m Model) topClock() string { return kilohertz(float64(m.Clocks[len(m.Clocks)-1].KHz)) }

func (m Model) isBest(c result.PredictedCap) bool {
	return m.BestCapKHz != nil && c.KHz == *m.BestCapKHz
}

func wholePercent(x float64) string { return fmt.Sprintf("%.0f%%", 100*x) }

// answer says which cap would pay, and then whether the collector waits on memory.
func (m Model) answer() []string {
	share := func(b result.Bounded) string {
		return fmt.Sprintf("%s of its time (%s to %s)", wholePercent(b.Estimate), wholePercent(b.Low),
			wholePercent(b.High))
	}
	sentences := append(m.capSentences(),
		fmt.Sprintf("At %s the collector waits on memory for %s.", m.topClock(), share(m.CollectorWait)),
		fmt.Sprintf("The application waits for %s.", share(m.ApplicationWait)))
	sentences[0] = result.OnBoard(m.Source) + sentences[0]
	return sentences
}

func (m Model) capSentences() []string {
	if i := slices.IndexFunc(m.Caps, m.isBest); i >= 0 {
		best, clock := m.Caps[i], kilohertz(float64(m.Caps[i].KHz))
		return []string{
			fmt.Sprintf("The best cap is %s.", clock),
			fmt.Sprintf("It is predicted to change energy by %s, and time by %s.",
				&best.EnergyChange, &best.TimeChange),
			fmt.Sprintf("Test it with \"leadfoot ab --arm policy=cap:%s\".", strings.ReplaceAll(clock, " ", "")),
		}
	}
	most := 0.0
	for _, c := range m.Caps {
		most = max(most, -c.EnergyChange.Low)
	}
	if most == 0 {
		return []string{"No cap pays: each is predicted to cost energy."}
	}
	if most >= 1 {
		return []string{"No cap is shown to pay.", "The rounds differ too much to say more."}
	}
	return []string{fmt.Sprintf("No cap is shown to pay, and none would save more than %s of the energy.",
		figure.Percent(most))}
}

func (m Model) capsNotes() []string {
	return []string{
		fmt.Sprintf("A cap holds during each cycle, and is compared with %s throughout.", m.topClock()),
		"Intervals hold for all caps at once, with 95% confidence.",
	}
}

func (m Model) idleSentence() string { return "The idle board draws " + watts(m.IdlePowerW) + "." }

func clockCell(kHz int) page.Cell { return knownCell(new(float64(kHz)), kilohertz) }

func (m Model) capsTable() *page.Table {
	t := &page.Table{Head: []string{"Predicted", "energy", "change", "time", "change", ""}}
	for i, c := range slices.Backward(m.Caps) {
		path, verdict := fmt.Sprintf("caps.%d.", i), string(c.Verdict)
		if c.Verdict == result.Inconclusive {
			verdict = ""
		}
		t.Rows = append(t.Rows, page.Row{Marked: m.isBest(c), Cells: []page.Cell{
			fielded(clockCell(c.KHz), path+"khz"),
			fielded(joulesCell(&c.EnergyJ), path+"energy_j"),
			fielded(changeCell(&c.EnergyChange), path+"energy_change.estimate"),
			fielded(timeCell(&c.TimeS), path+"time_s"),
			fielded(changeCell(&c.TimeChange), path+"time_change.estimate"),
			{Text: verdict},
		}})
	}
	return t
}

func (m Model) clocksTable() *page.Table {
	power := func(b result.Bounded, path string) page.Cell {
		return page.Cell{Text: figure.Within(b.Estimate, b.High-b.Estimate, "W"), Value: &b.Estimate,
			Field: path + ".estimate"}
	}
	t := &page.Table{Head: []string{"Runs at\none clock", "energy", "time", "CPU time:\ncollector", "other",
		"power:\nduring GC", "between"}}
	for i, c := range slices.Backward(m.Clocks) {
		path := fmt.Sprintf("clocks.%d.", i)
		t.Rows = append(t.Rows, page.Row{Cells: []page.Cell{
			fielded(clockCell(c.KHz), path+"khz"),
			fielded(joulesCell(&c.EnergyJ), path+"energy_j"),
			fielded(timeCell(&c.TimeS), path+"time_s"),
			fielded(timeCell(&c.CollectorCPUS), path+"collector_cpu_s"),
			fielded(timeCell(&c.ApplicationCPUS), path+"application_cpu_s"),
			power(c.PowerDuringGCW, path+"power_during_gc_w"),
			power(c.PowerBetweenGCW, path+"power_between_gc_w"),
		}})
	}
	return t
}
