//go:build linux || darwin

package main

import (
	"fmt"
	"os"
	"os/signal"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/harness"
	"leadfoot/recording"
)

// A statusLine shows a run's progress on the terminal's last row. That row is
// taken out of the scrolling region, so the program's output is never disturbed.
type statusLine struct {
	terminal *os.File

	mu sync.Mutex
	// rows is the terminal's height when the line was last drawn, or zero.
	rows int
	next time.Duration
}

// newStatusLine returns nil if f is not a terminal that can show one. It takes
// over SIGTSTP for good.
func newStatusLine(f *os.File) *statusLine {
	s := &statusLine{terminal: f, next: time.Second}
	if term := os.Getenv("TERM"); term == "" || term == "dumb" || s.size() == nil {
		return nil
	}
	// Ctrl-Z must not leave the shell with our scrolling region.
	suspends := make(chan os.Signal, 1)
	signal.Notify(suspends, unix.SIGTSTP)
	go func() {
		for range suspends {
			s.mu.Lock()
			s.erase()
			_ = unix.Kill(os.Getpid(), unix.SIGSTOP) // We may always signal ourselves.
			s.next += time.Second                    // The stop comes a moment later.
			s.mu.Unlock()
		}
	}()
	return s
}

// inForeground reports whether f is a terminal whose keys signal us.
func inForeground(f *os.File) bool {
	group, err := unix.IoctlGetInt(int(f.Fd()), unix.TIOCGPGRP)
	return err == nil && group == unix.Getpgrp()
}

// size returns nil unless we are in the foreground of a terminal with room.
func (s *statusLine) size() *unix.Winsize {
	size, err := unix.IoctlGetWinsize(int(s.terminal.Fd()), unix.TIOCGWINSZ)
	if err != nil || !inForeground(s.terminal) || size.Row < 4 || size.Col < 20 {
		return nil
	}
	return size
}

const (
	saveCursor    = "\x1b7"
	restoreCursor = "\x1b8"
	// makeRoom scrolls by a row if the cursor is on the last.
	makeRoom = "\x1bD\x1b[A"
)

func (s *statusLine) show(p harness.Progress) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p.Elapsed < s.next {
		return
	}
	// On a real meter, every redraw is in the reading.
	if s.next = p.Elapsed + 250*time.Millisecond; p.Source == recording.Measured {
		s.next = p.Elapsed + 5*time.Second
	}
	size := s.size()
	if size == nil {
		return
	}
	// A program that reads keys one by one may be drawing on the whole screen.
	mode, err := unix.IoctlGetTermios(int(s.terminal.Fd()), getTerminalMode)
	if err != nil || mode.Lflag&unix.ICANON == 0 {
		s.erase()
		return
	}
	text := fmt.Sprintf(" leadfoot  %s  %d cycles ", p.Elapsed.Truncate(time.Second), p.Cycles)
	if p.Watts != nil {
		text += fmt.Sprintf(" %.2f W %s ", *p.Watts, p.Source)
	}
	prepare := ""
	if s.rows != int(size.Row) {
		s.rows, prepare = int(size.Row), makeRoom
	}
	fmt.Fprintf(s.terminal, "%s%s\x1b[1;%dr\x1b[%d;1H\x1b[2K\x1b[7m%.*s%s",
		prepare, saveCursor, s.rows-1, s.rows, int(size.Col)-1, text, restoreCursor)
}

func (s *statusLine) remove() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.erase()
}

func (s *statusLine) erase() {
	defer func() { s.rows = 0 }()
	if s.rows > 0 {
		fmt.Fprintf(s.terminal, "%s\x1b[r\x1b[%d;1H\x1b[2K%s", saveCursor, s.rows, restoreCursor)
	}
}
