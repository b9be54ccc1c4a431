package render

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/google/pprof/profile"

	"leadfoot/analysis/internal/measure/stackprof"
	"leadfoot/analysis/internal/result"
	"leadfoot/internal/text/plaintext"
)

var errNoProfile = errors.New(`the recording has no profile; make one with "leadfoot run --profile" or --allocators`)

// WritePprof writes the run's profile for "go tool pprof". Its sample types are
// samples, cpu and, where power could be fitted to CPU use, energy above idle.
// Its labels are role and phase. Allocations add the types alloc_space and gc_cost.
// It fails if p and a are both nil.
func (r *Run) WritePprof(w io.Writer, p *stackprof.Profile, a *stackprof.Allocations) error {
	if p == nil && a == nil && r.Stretch != nil {
		return errors.New(`a stretch has a profile only if the recording was made with "leadfoot run --profile"; ` +
			"allocations have no times, so they are given only for a whole run")
	}
	if p == nil && a == nil {
		return errNoProfile
	}
	out := stackprof.NewPprof(plaintext.Terminal(r.Origin.Program.Path))
	out.DurationNanos = int64(r.Origin.Window.End - r.Origin.Window.Start)
	if h := r.Origin.Header; !h.Created.IsZero() {
		out.TimeNanos = h.Created.UnixNano()
	}
	out.Comments = []string{stackprof.SourceComment + plaintext.Terminal(string(r.Source))}
	if r.Rail != nil {
		out.Comments = append(out.Comments,
			stackprof.RailComment+plaintext.Terminal(*r.Rail+" of "+*cmp.Or(r.Board, new("the board"))))
	}
	if p != nil {
		p.AddTo(out)
		out.Comments = append(out.Comments, r.profileComments(p)...)
	}
	if a != nil {
		a.AddTo(out, result.AllocatorsCostJ(r.Run))
	}
	if slices.ContainsFunc(out.SampleType, func(t *profile.ValueType) bool { return t.Unit == stackprof.EnergyUnit }) {
		out.Comments = append(out.Comments, stackprof.UnitComment)
	}
	for _, each := range r.Warnings {
		out.Comments = append(out.Comments, "Warning: "+plaintext.Terminal(each.Message))
	}
	return out.Write(w)
}

func (r *Run) profileComments(p *stackprof.Profile) (comments []string) {
	if !p.Charged {
		comments = append(comments, "Energy is not known; \"leadfoot report\" says why")
	} else if r.CollectorJ == nil {
		comments = append(comments, stackprof.UndividedComment)
	}
	if !p.Kernel {
		comments = append(comments, "Time in the kernel was not sampled; that needs sudo")
	}
	return comments
}
