package governor

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/boards"
	"leadfoot/governor/internal/cpufreq"
	"leadfoot/internal/linux/mono"
	"leadfoot/recording"
)

const (
	// timedChanges is how often the clock is taken down and up again.
	timedChanges = 9
	// settleTime is what the voltage gets to follow the clock.
	settleTime = 20 * time.Millisecond
)

// changeTimeout is how long a clock may take before it counts as not following.
var changeTimeout = 500 * time.Millisecond

// A Response is how one domain answered requests for a frequency.
type Response struct {
	Domain int
	// LowKHz and HighKHz are the outermost steps within the board's own limits.
	LowKHz, HighKHz int
	// Measured is as in [boards.Clock].
	Measured bool
	// Down and Up hold the times from a request until the clock was read at the new
	// frequency. Each includes one reading.
	Down, Up []time.Duration
	// AskedKHz is a frequency that the clock did not reach, and StayedKHz what it then
	// read. Both are zero if it always followed.
	AskedKHz, StayedKHz int
	// Volts holds the voltage at each step from LowKHz to HighKHz, if the board gives it.
	Volts map[int]float64
}

// MeasureResponse steps each domain's clock up and down for a moment, and puts all settings
// back, also if it is killed. It needs root. It leaves out a domain that has no choice of
// frequency, or whose clock cannot be read.
func MeasureResponse(ctx context.Context, root string) (responses []Response, err error) {
	s, err := StartSwitch(root, viaUserspace)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.Stop()) }()
	domains, err := boards.Domains(s.tree.Root)
	if err != nil {
		return nil, err
	}
	for _, d := range domains {
		r, err := measureDomain(ctx, s.tree, d)
		if err != nil {
			return nil, err
		}
		if r != nil {
			responses = append(responses, *r)
		}
	}
	return responses, nil
}

// A stepper sets one domain's clock, and notes what comes of it.
type stepper struct {
	Response
	speed *cpufreq.Attribute
	clock *boards.Clock
}

func measureDomain(ctx context.Context, tree cpufreq.Tree, d recording.Domain) (_ *Response, err error) {
	dir := tree.Domain(d.ID)
	floor, _ := strconv.Atoi(tree.Text(dir, cpufreq.Floor))
	ceiling, _ := strconv.Atoi(tree.Text(dir, cpufreq.Ceiling))
	steps := slices.DeleteFunc(d.StepsKHz, func(kHz int) bool { return kHz < floor || kHz > ceiling })
	s := stepper{clock: boards.OpenClock(tree.Root, d)}
	defer func() { err = errors.Join(err, s.clock.Close(), s.speed.Close()) }()
	if len(steps) < 2 || s.clock.KHz() == 0 {
		return nil, nil
	}
	if s.speed, err = cpufreq.Open(tree.Path(dir, cpufreq.SetSpeed), unix.O_WRONLY); err != nil {
		return nil, err
	}
	s.Response = Response{Domain: d.ID, LowKHz: steps[0], HighKHz: steps[len(steps)-1], Measured: s.clock.Measured()}
	if err = s.timeChanges(ctx); err == nil && s.AskedKHz == 0 && s.clock.Volts() != 0 {
		err = s.readVolts(ctx, steps)
	}
	return &s.Response, err
}

func (s *stepper) timeChanges(ctx context.Context) error {
	if _, err := s.step(ctx, s.HighKHz); err != nil {
		return err
	}
	for len(s.Up) < timedChanges && s.AskedKHz == 0 {
		down, downErr := s.step(ctx, s.LowKHz)
		up, upErr := s.step(ctx, s.HighKHz)
		if downErr != nil || upErr != nil {
			return errors.Join(downErr, upErr)
		}
		s.Down, s.Up = append(s.Down, down), append(s.Up, up)
	}
	return nil
}

func (s *stepper) readVolts(ctx context.Context, steps []int) error {
	s.Volts = map[int]float64{}
	for _, kHz := range steps {
		if _, err := s.step(ctx, kHz); err != nil || s.AskedKHz != 0 {
			return err
		}
		if volts := s.clock.Volts(); volts != 0 {
			s.Volts[kHz] = volts
		}
	}
	return nil
}

// step asks for a frequency, and returns how long the clock took to get there. It then lets
// the board settle. It does nothing once the clock has failed to follow.
func (s *stepper) step(ctx context.Context, kHz int) (time.Duration, error) {
	if s.AskedKHz != 0 {
		return 0, nil
	}
	began := time.Now()
	if err := s.speed.SetKHz(kHz); err != nil {
		return 0, err
	}
	for {
		// The time is judged before the reading, so that a stall of ours is not held against the clock.
		late := time.Since(began) > changeTimeout
		if read := s.clock.KHz(); boards.SameClock(read, kHz) {
			break
		} else if late {
			s.AskedKHz, s.StayedKHz = kHz, read
			break
		}
	}
	took := time.Since(began)
	mono.Sleep(ctx, settleTime)
	return took, context.Cause(ctx)
}
