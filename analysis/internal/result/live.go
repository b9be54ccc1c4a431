package result

import (
	"fmt"

	"leadfoot/analysis/internal/result/figure"
)

// Live describes an experiment whose trials were blocks in a running process.
type Live struct {
	// BlockS is the length of a block. It is nil if each block lasted as long as its load.
	BlockS *float64 `json:"block_s"`
	// The arms' variables were written into the runtime, or given to the shell command Switch.
	WriteRuntime bool   `json:"write_runtime"`
	Switch       string `json:"switch,omitempty"`
}

// OwnTraffic reports whether the trials were blocks of a running service's own traffic. An operation is then one
// mebibyte that the service allocated.
func (e *Experiment) OwnTraffic() bool { return e.Live != nil && e.Live.BlockS != nil }

// LiveSentences say what was compared in a running process. There are none for other experiments.
func (e *Experiment) LiveSentences() []string {
	if e.Live == nil {
		return nil
	} else if !e.OwnTraffic() {
		return []string{"Each run is one load on the running process."}
	}
	sentences := []string{fmt.Sprintf("Each run is a block of %s in the running process, under its own traffic.",
		figure.SI(*e.Live.BlockS, "s"))}
	if e.Basis == PerOperation {
		return append(sentences, "The arms changed how much work it did, so energy is divided by the work.",
			"An operation is 1 MiB that it allocated.")
	}
	if sentences = append(sentences, "Energy is compared over equal times."); e.Arms[0].Operations != nil {
		sentences = append(sentences, "No arm is shown to change the work done. An operation is 1 MiB allocated.")
	}
	return sentences
}
