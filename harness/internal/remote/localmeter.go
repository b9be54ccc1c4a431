package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"leadfoot/harness/internal/remote/corridor"
	"leadfoot/internal/linux/mono"
	"leadfoot/recording"
	"leadfoot/sampler/meter"
)

// A localMeter is read by this machine. It stays open from the first run to the last, since some meters also feed
// the board, and cut it off when their port is closed.
type localMeter struct {
	*meter.Meter
	// spec is as it was typed. The description has it without its credentials.
	spec string

	mu sync.Mutex
	// always holds what the meter says of every recording, and events what it has given since the last take. Between
	// runs only warnings are kept, since the meter gives each once.
	always, events []recording.Event
	keeping        bool
	watts          *float64
}

func openLocalMeter(spec string) (*localMeter, error) {
	opened, err := meter.Open(spec, meter.Options{OtherMachine: true})
	if err != nil {
		return nil, err
	}
	m := &localMeter{Meter: opened, spec: spec}
	m.Start(m)
	m.always = m.take()
	return m, nil
}

// awaitBoot waits for a board that opening the meter has switched on.
func (l *Link) awaitBoot(ctx context.Context) error {
	boot := l.meter.BootTime()
	if boot == 0 {
		return nil
	}
	l.tell(fmt.Sprintf("The meter has switched %s on, and cuts its power when this command ends. "+
		"Waiting %v for it to start; the meter's setting boot changes that.", l.host, boot))
	select {
	case <-ctx.Done():
		return errors.New("interrupted")
	case <-time.After(boot):
		return nil
	}
}

// Write takes the meter's events.
func (m *localMeter) Write(e recording.Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch e := e.(type) {
	case recording.Warning:
		m.events = append(m.events, e)
	case recording.Gap:
		if m.watts = nil; m.keeping {
			m.events = append(m.events, e)
		}
	case recording.Samples:
		if m.keeping && len(e) > 0 {
			about, sum := m.Description(), 0.0
			for _, s := range e {
				sum += about.Watts(s)
			}
			m.events, m.watts = append(m.events, slices.Clone(e)), new(sum/float64(len(e)))
		}
	}
}

// keep has the readings kept until the next take.
func (m *localMeter) keep() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.keeping = true
}

func (m *localMeter) take() (events []recording.Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	events, m.events, m.keeping = m.events, nil, false
	return events
}

// latestWatts is nil while there are no readings.
func (m *localMeter) latestWatts() *float64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.watts
}

// readings returns the meter's events for a stretch of the board's time, on the board's clock, and describes the
// meter with the bound of that clock.
func (m *localMeter) readings(clock corridor.Map, from, to recording.Time) ([]recording.Event, recording.Meter) {
	about := m.Description()
	about.TimingError += clock.Bound
	to = to.Add(about.Lag + 2*about.TimingError + about.Period)
	// A meter that has fallen silent settles too, by a gap.
	giveUp := mono.Now().Add(5*time.Second + 10*about.Period)
	for clock.At(m.Settled()) < to && mono.Now() < giveUp {
		time.Sleep(5 * time.Millisecond)
	}
	events := slices.Clone(m.always)
	for _, e := range m.take() {
		switch e := e.(type) {
		case recording.Samples:
			if moved := moveSamples(e, clock, from, to); len(moved) > 0 {
				events = append(events, moved)
			}
		case recording.Gap:
			if e.Start, e.End = max(from, clock.At(e.Start)), min(to, clock.At(e.End)); e.Start < e.End {
				events = append(events, e)
			}
		default:
			events = append(events, e)
		}
	}
	return events, about
}

// moveSamples returns those samples that touch the stretch.
func moveSamples(samples recording.Samples, clock corridor.Map, from, to recording.Time) (moved recording.Samples) {
	for _, s := range samples {
		if start, end := clock.At(s.End.Add(-s.Window)), clock.At(s.End); end > from && start < to {
			s.End, s.Window = end, end.Sub(start)
			moved = append(moved, s)
		}
	}
	return moved
}

// afterRun returns the board's recording with the command as the user gave it, and with the local meter's readings.
func (l *Link) afterRun(recorded []byte, command []string) ([]byte, error) {
	f, err := recording.NewFile(bytes.NewReader(recorded), int64(len(recorded)))
	if err != nil {
		return nil, err
	}
	header := f.Header
	header.Board.Name = l.asTyped(header.Board.Name)
	if len(command) > 0 {
		header.Command = command
	}
	var added []recording.Event
	if l.meter != nil {
		if added, err = l.localReadings(f, &header); err != nil {
			return nil, err
		}
	}
	var whole bytes.Buffer
	w, err := recording.NewWriter(&whole, header)
	if err != nil {
		return nil, err
	}
	for _, e := range added {
		w.Write(e)
	}
	err = errors.Join(w.Append(f), w.Close())
	return whole.Bytes(), err
}

// localReadings returns the events that the meter adds to the board's recording, and names the meter in the header.
func (l *Link) localReadings(f *recording.File, header *recording.Header) ([]recording.Event, error) {
	exit, _, exitErr := recording.Last[recording.Exit](f)
	idle, _, idleErr := recording.Last[recording.Idle](f)
	if err := errors.Join(exitErr, idleErr, l.compareClocks()); err != nil {
		return nil, err
	}
	clock := l.clock.fit()
	events, about := l.meter.readings(clock, header.CreatedAt, max(exit.At, idle.End))
	header.Source, header.Meter = recording.Measured, &about
	return append(events, clock.Clock()), nil
}
