package gcevents

import (
	"time"

	"leadfoot/internal/linux/wakeup"
)

// settingsPeriod grows with the program's age, so that a change at the top of
// main is placed early even in a short run.
func (s *Source) settingsPeriod() time.Duration {
	if s.initTime == 0 {
		return startupPeriod
	}
	return min(max(s.snapshot.At.Sub(s.initTime)/2, startupPeriod), wakeup.Batched(idlePeriod))
}

// RuntimeStarted reports whether the scheduler is set up, which is just before the
// runtime makes its first thread. It says true if it cannot tell.
func (s *Source) RuntimeStarted() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.memory == nil || s.memory.Layout.Settings == 0 || s.memory.Layout.Procs == 0 {
		return true
	}
	settings, err := s.memory.Settings()
	return err != nil || settings.Procs != 0
}

// readSettings writes the settings if they are not those of the last reading.
func (s *Source) readSettings() {
	if s.gone || s.initTime == 0 || s.memory.Layout.Settings == 0 {
		return
	}
	now, err := s.memory.Settings()
	if err != nil {
		return // The next look finds out why.
	}
	first := s.settings.At == 0
	if s.settings.At = now.At; first || now != s.settings {
		s.settings = now
		s.writer.sink.Write(now)
	}
}
