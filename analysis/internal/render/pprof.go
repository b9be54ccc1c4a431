package render

import (
	"cmp"
	"errors"
	"io"

	"leadfoot/analysis/internal/measure/stackprof"
	"leadfoot/internal/text/plaintext"
)

var errNoProfile = errors.New("the recording has no profile; make one with \"leadfoot run --profile\"")

// WritePprof writes the run's profile for "go tool pprof". Its sample types are
// samples, cpu and, where power could be fitted to CPU use, energy above idle.
// Its labels are role and phase. It fails for a recording without a profile.
func (r *Run) WritePprof(w io.Writer, p *stackprof.Profile) error {
	if p == nil {
		return errNoProfile
	}
	out := p.Pprof(plaintext.Terminal(r.Origin.Program.Path))
	out.DurationNanos = int64(r.Origin.Window.End - r.Origin.Window.Start)
	if h := r.Origin.Header; !h.Created.IsZero() {
		out.TimeNanos = h.Created.UnixNano()
	}
	out.Comments = []string{stackprof.SourceComment + plaintext.Terminal(string(r.Source))}
	if r.Rail != nil {
		out.Comments = append(out.Comments,
			stackprof.RailComment+plaintext.Terminal(*r.Rail+" of "+*cmp.Or(r.Board, new("the board"))))
	}
	if !p.Charged {
		out.Comments = append(out.Comments, "Energy is not known; \"leadfoot report\" says why")
	} else if r.CollectorJ == nil {
		out.Comments = append(out.Comments, stackprof.UndividedComment)
	}
	if !p.Kernel {
		out.Comments = append(out.Comments, "Time in the kernel was not sampled; that needs sudo")
	}
	for _, each := range r.Warnings {
		out.Comments = append(out.Comments, "Warning: "+plaintext.Terminal(each.Message))
	}
	return out.Write(w)
}
