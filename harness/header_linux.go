package harness

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"leadfoot/internal/mono"
	"leadfoot/internal/proc"
	"leadfoot/internal/version"
	"leadfoot/recording"
)

// gcSettings are the only environment variables that a recording holds.
var gcSettings = []string{"GOGC", "GOMEMLIMIT", "GOMAXPROCS", "GODEBUG"}

// newRecording starts a recording of the run. m is nil without a meter.
func (p *plan) newRecording(out io.Writer, source recording.Source, board recording.Board, m *recording.Meter) (*recording.Writer, error) {
	h := recording.Header{
		Leadfoot: version.String(), Created: time.Now(), CreatedAt: mono.Now(),
		Source: source, Board: board, Meter: m,
		Command: p.Command, GCSettings: map[string]string{}, Policy: p.Policy, Seed: p.Seed,
	}
	env := slices.Concat(os.Environ(), p.Env)
	if p.PID != 0 {
		h.Command, env = proc.Process(p.PID).Command(), proc.Process(p.PID).Environment()
	}
	for _, entry := range env {
		if key, value, _ := strings.Cut(entry, "="); slices.Contains(gcSettings, key) {
			h.GCSettings[key] = value
		}
	}
	w, err := recording.NewWriter(out, h)
	return w, storageError(err)
}

func storageError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("writing the recording: %w; what was written before is kept. Free some space, or choose another place with -o", err)
}
