package run

import (
	"cmp"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"leadfoot/boards"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/proc"
	"leadfoot/internal/version"
	"leadfoot/recording"
)

// newRecording starts a recording of the run. m is nil without a meter.
func (p *Setup) newRecording(
	out io.Writer, source recording.Source, board recording.Board, m *recording.Meter,
) (*recording.Writer, error) {
	w, err := recording.NewWriter(out, p.header(source, board, m))
	return w, StorageError(err)
}

func (p *Setup) header(source recording.Source, board recording.Board, m *recording.Meter) recording.Header {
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
	return h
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
