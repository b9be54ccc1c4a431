// Package edges lets the governor's process wait for the collections of any runtime. Call [Open]
// with the feed that an event source gave.
package edges

import (
	"encoding/json"
	"errors"
	"fmt"

	"golang.org/x/sys/unix"

	"leadfoot/internal/goruntime/trigger"
	"leadfoot/internal/hotspot"
	"leadfoot/internal/hotspot/pauses"
	"leadfoot/recording"
)

// ErrWoken says that one of the descriptors given to [Open] or [AwaitAny] is ready.
var ErrWoken = trigger.ErrWoken

// An Offer is the part of a feed's plan that is the same for every runtime.
type Offer struct {
	// Runtime is as in recording.Program, and Source names the event source.
	Runtime, Source string
	// Sweeps and Workers say whether those edges will come.
	Sweeps, Workers bool
}

// OfferOf says what a feed gives.
func OfferOf(feed *recording.EdgeFeed) (offer Offer, err error) {
	if err := json.Unmarshal(feed.Plan, &offer); err != nil {
		return offer, fmt.Errorf("the feed of edges did not come from an event source: %w", err)
	}
	return offer, nil
}

// A Next waits for an edge. If there is none by the deadline it returns a Tick; a zero
// deadline never comes.
type Next func(deadline recording.Time) (recording.Edge, error)

// readers has, by runtime, what reads its edges.
var readers = map[string]func(feed *recording.EdgeFeed, stops []int) (Next, error){
	"": func(feed *recording.EdgeFeed, stops []int) (Next, error) {
		plan, err := trigger.PlanOf(feed)
		if err != nil {
			return nil, err
		}
		r, err := trigger.Open(plan, feed.Files)
		if err != nil {
			return nil, err
		}
		for _, fd := range stops {
			err = errors.Join(err, r.WakeOn(fd))
		}
		return r.Next, err
	},
	hotspot.Name: func(feed *recording.EdgeFeed, stops []int) (Next, error) {
		r, err := pauses.OpenReader(feed)
		if err != nil {
			return nil, err
		}
		go func() { r.Interrupt(AwaitAny(stops)) }()
		return r.Next, nil
	},
}

// Open is for the governor's process. Its wait gives [ErrWoken] once one of the descriptors
// in stops is ready. The feed remains the caller's to close.
func Open(feed *recording.EdgeFeed, stops []int) (Next, error) {
	offer, err := OfferOf(feed)
	if err != nil {
		return nil, err
	}
	open, known := readers[offer.Runtime]
	if !known {
		return nil, fmt.Errorf("cannot take edges from the runtime %q", offer.Runtime)
	}
	return open(feed, stops)
}

// AwaitAny returns [ErrWoken] when one of the descriptors is readable or has hung up.
func AwaitAny(descriptors []int) error {
	var fds []unix.PollFd
	for _, fd := range descriptors {
		fds = append(fds, unix.PollFd{Fd: int32(fd), Events: unix.POLLIN})
	}
	for {
		if _, err := unix.Poll(fds, -1); !errors.Is(err, unix.EINTR) {
			return errors.Join(err, ErrWoken)
		}
	}
}
