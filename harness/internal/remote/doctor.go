package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"leadfoot/harness/internal/equipment/doctor"
	"leadfoot/internal/linux/mono"
)

// Doctor is [doctor.Run] on the board. It tests a local meter against pulses of load on the board.
func (l *Link) Doctor(ctx context.Context, w io.Writer, o doctor.Options) error {
	if l.meter != nil && o.Meter != "" {
		return errTwoMeters
	}
	defer l.listen(&listener{stdout: w})()
	end, err := l.begin(ctx)
	if err != nil {
		return err
	}
	defer end()
	if l.meter != nil {
		if o.Elsewhere, err = l.tryLocalMeter(ctx); err != nil {
			return err
		}
	}
	_, err = l.ask(question{Op: opDoctor, Doctor: o})
	return err
}

func (l *Link) tryLocalMeter(ctx context.Context) ([]doctor.Finding, error) {
	if err := l.beforeRun(); err != nil {
		return nil, err
	}
	began := mono.Now()
	if !mono.Sleep(ctx, doctor.RestFor(l.meter.Description())) {
		return nil, errors.New("interrupted")
	}
	a, err := l.ask(question{Op: opPulses})
	ended := mono.Now()
	if err = cmp.Or(err, l.compareClocks()); err != nil {
		return nil, err
	}
	clock := l.clock.fit()
	readings, about := l.meter.readings(clock, clock.At(began), clock.At(ended))
	match := doctor.Finding{Level: doctor.OK, Topic: "link", Text: fmt.Sprintf(
		"This machine's clock is matched to the board's within %v.", clock.Bound.Round(time.Microsecond))}
	if clock.Bound > time.Millisecond {
		match.Level = doctor.Warn
		match.Text += fmt.Sprintf(" So cycles under %v are measured together.", 4*clock.Bound.Round(time.Millisecond))
		match.Fix = "connect both machines by cable, to one switch."
	}
	findings := append([]doctor.Finding{match}, doctor.JudgeMeter(about, readings, a.Pulses)...)
	for i := range findings {
		findings[i].Fix = strings.NewReplacer("--meter", "--local-meter", "this machine", "the board").
			Replace(findings[i].Fix)
	}
	return findings, nil
}
