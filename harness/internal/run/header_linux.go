package run

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"leadfoot/boards"
	"leadfoot/internal/goruntime"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/proc"
	"leadfoot/internal/version"
	"leadfoot/recording"
)

// GCSettings are the only environment variables that a recording holds.
var GCSettings = goruntime.Variables

// newRecording starts a recording of the run. m is nil without a meter.
func (p *Setup) newRecording(
	out io.Writer, source recording.Source, board recording.Board, m *recording.Meter,
) (*recording.Writer, error) {
	kernel, cpu := boards.Host(p.Root)
	board.Kernel, board.CPU = cmp.Or(board.Kernel, kernel), cpu
	h := recording.Header{
		Leadfoot: version.String(), Created: time.Now(), CreatedAt: mono.Now(),
		Source: source, Board: board, Meter: m,
		Command: p.Command, GCSettings: p.InheritedSettings(), Policy: p.Policy, Seed: p.Seed,
	}
	if p.PID != 0 {
		h.Command = proc.Process(p.PID).Command()
	}
	w, err := recording.NewWriter(out, h)
	return w, StorageError(err)
}

// InheritedSettings returns those of [GCSettings] that the program starts with.
func (p *Setup) InheritedSettings() map[string]string {
	env, settings := slices.Concat(os.Environ(), p.Env), map[string]string{}
	if p.PID != 0 {
		env = proc.Process(p.PID).Environment()
	}
	for _, entry := range env {
		if key, value, _ := strings.Cut(entry, "="); slices.Contains(GCSettings, key) {
			settings[key] = value
		}
	}
	return settings
}

// StorageError explains a failure to write a recording. It returns nil for nil.
func StorageError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("writing the recording: %w; "+
		"what was written before is kept. Free some space, or choose another place with -o", err)
}
