package render

import (
	"bytes"
	"io"
	"slices"

	"leadfoot/analysis/internal/result"
	"leadfoot/internal/text/plaintext"
)

// WriteJSON writes the report as one JSON object.
func (r *Run) WriteJSON(w io.Writer) error {
	if r.Listed().Count == 0 {
		return plaintext.JSON(w).Encode(r.Run)
	}
	// The cycles go out one by one: the encoder would take 7 kB for each.
	withoutCycles := struct {
		*result.Run
		Cycles struct{} `json:"cycles,omitzero"`
	}{Run: r.Run}
	var b bytes.Buffer
	e := plaintext.JSON(&b)
	if err := e.Encode(withoutCycles); err != nil {
		return err
	}
	b.Truncate(b.Len() - len("\n}\n"))
	e.SetIndent("    ", "  ")
	before := ",\n  \"cycles\": [\n    "
	for c, err := range r.EachCycle() {
		if err != nil {
			return err
		}
		b.WriteString(before)
		if err := e.Encode(c); err != nil {
			return err
		}
		b.Truncate(b.Len() - len("\n"))
		if _, err := b.WriteTo(w); err != nil {
			return err
		}
		before = ",\n    "
	}
	_, err := io.WriteString(w, "\n  ]\n}\n")
	return err
}

// WriteJSON writes the experiment as one JSON object.
func (e *Experiment) WriteJSON(w io.Writer) error {
	shown := *e.Experiment
	shown.Trials = slices.Clone(e.Trials)
	for i, t := range shown.Trials {
		shown.Trials[i].File = t.ShownFile
	}
	return plaintext.JSON(w).Encode(&shown)
}
