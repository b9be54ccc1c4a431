package render

import (
	"fmt"
	"math"
	"strconv"

	"leadfoot/analysis/internal/result/figure"
)

// noun names what the report covers.
func (r *Run) noun() string {
	if r.Stretch != nil {
		return "stretch"
	}
	return "run"
}

// wholeName names the row of all that the report covers.
func (r *Run) wholeName() string {
	if r.isCutShort() {
		return "Recorded part"
	}
	return "Whole " + r.noun()
}

// stretchSentence says which time the report covers. It is empty for a whole run.
func (r *Run) stretchSentence() string {
	s := r.Stretch
	if s == nil {
		return ""
	}
	seconds := func(x float64) string { return strconv.FormatFloat(math.Round(x*1e3)/1e3, 'f', -1, 64) + " s" }
	text := fmt.Sprintf("From %s to %s", seconds(s.FromS), seconds(s.ToS))
	if !s.Started.IsZero() {
		text += ", starting " + s.Started.Local().Format("2006-01-02 15:04:05 -0700")
	}
	if s.Pieces > 0 {
		text += ", in " + figure.Count(int64(s.Pieces), "piece")
	}
	return text
}

// timeLabel is that of a timeline's axis.
func (r *Run) timeLabel() string {
	if r.Stretch != nil && r.Stretch.Pieces > 0 {
		return "Time since the first piece started (s)"
	}
	return "Time since the program started (s)"
}
