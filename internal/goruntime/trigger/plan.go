//go:build linux

// Package trigger lets the governor's process wait on a source of collections
// itself, so that nothing is relayed between a cycle's start and the governor.
package trigger

import (
	"encoding/json"
	"fmt"
	"os"

	"leadfoot/internal/goruntime/gcstate"
	"leadfoot/recording"
)

// The sources that can drive a governor.
const (
	EBPF  = "ebpf"
	Watch = "watch"
	Poll  = "poll"
)

// A Plan describes the descriptors that come with it. It is plain data, and
// crosses to the governor's process as JSON.
//
// The first descriptor is the program's memory. With EBPF the second is a ring
// buffer. With Watch it is an eventfd that passes the end of each cycle on to
// the recorder, and the rest are perf rings.
type Plan struct {
	Source  string
	Process gcstate.Process
	// Sweeps and Workers say whether those edges will come.
	Sweeps, Workers bool
	// RingBytes holds the size of each perf ring.
	RingBytes []int
}

// Feed returns the plan and its files in the form that public packages pass on.
func (p Plan) Feed(files []*os.File) *recording.EdgeFeed {
	text, _ := json.Marshal(p) // It holds only numbers and strings.
	return &recording.EdgeFeed{Plan: text, Files: files}
}

// PlanOf undoes [Plan.Feed].
func PlanOf(feed *recording.EdgeFeed) (p Plan, err error) {
	if err := json.Unmarshal(feed.Plan, &p); err != nil {
		return p, fmt.Errorf("the feed of edges did not come from an event source: %w", err)
	}
	return p, nil
}
