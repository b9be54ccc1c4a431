package analysis

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"leadfoot/analysis/internal/measure/stackprof"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/text/plaintext"
)

var errNoProfile = errors.New("the recording has no profile; make one with \"leadfoot run --profile\"")

// addProfile adds the collector's work that only stacks show, and says where
// they could not be unwound.
func (r *Report) addProfile() error {
	p, err := stackprof.Load(r.run, r.model)
	if err != nil || p == nil {
		return err
	}
	if !p.Callers {
		r.warn("profile_no_callers", "32-bit ARM programs have no frame pointers, so the profile shows which function ran and not who called it, and roles are rough; build for arm64 to get stacks")
		return nil
	}
	if r.CollectorJ != nil && p.Samples > 0 {
		r.CollectorFullJ = new(*r.CollectorJ + p.Unmarked())
	}
	const worthSaying = 0.01
	if share := float64(p.Repaired) / float64(p.Samples); share >= worthSaying {
		r.warn("profile_callers_estimated", fmt.Sprintf("the kernel cut %s of the stacks at the runtime's system stack; their callers are taken from nearby samples, or shown as lost", figure.Percent(share)))
	}
	if share := float64(p.Deep) / float64(p.Samples); share >= worthSaying {
		r.warn("profile_too_deep", fmt.Sprintf("%s of the stacks lack their outer frames and stand under \"[too deep]\"; raise kernel.perf_event_max_stack", figure.Percent(share)))
	}
	return nil
}

// WritePprof writes the run's profile for "go tool pprof". Its sample types are
// samples, cpu and, where power could be fitted to CPU use, energy above idle.
// Its labels are role and phase. It fails for a recording without a profile.
func (r *Report) WritePprof(w io.Writer) error {
	p, err := stackprof.Load(r.run, r.model)
	if err != nil {
		return err
	}
	if p == nil {
		return errNoProfile
	}
	out := p.Pprof(plaintext.Terminal(r.run.Program.Path))
	out.DurationNanos = int64(r.run.Duration())
	if h := r.run.File.Header; !h.Created.IsZero() {
		out.TimeNanos = h.Created.UnixNano()
	}
	out.Comments = []string{stackprof.SourceComment + plaintext.Terminal(string(r.Source))}
	if r.Rail != nil {
		out.Comments = append(out.Comments, stackprof.RailComment+plaintext.Terminal(*r.Rail+" of "+*cmp.Or(r.Board, new("the board"))))
	}
	if !p.Charged {
		out.Comments = append(out.Comments, "Energy is not known; \"leadfoot report\" says why")
	} else if r.CollectorJ == nil {
		out.Comments = append(out.Comments, stackprof.UndividedComment)
	}
	if !p.Kernel {
		out.Comments = append(out.Comments, "Time in the kernel was not sampled; that needs sudo")
	}
	for _, warning := range r.Warnings {
		out.Comments = append(out.Comments, "Warning: "+plaintext.Terminal(warning.Message))
	}
	return out.Write(w)
}
