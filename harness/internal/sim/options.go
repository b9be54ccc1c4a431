package sim

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"leadfoot/internal/boardfile"
	"leadfoot/recording"
)

// The range of the collector's waiting share that the CPI figures of Hussein
// et al. allow. A verdict on a policy should hold at both ends.
const (
	LeastCollectorWait = 0.15
	MostCollectorWait  = 0.42
)

// Options describes a simulated run. Only Board and Start are required.
type Options struct {
	// Board is a profile's name or file, with or without "sim:", and any settings,
	// as in "pi4" or "sim:pi4,governor=ondemand,wait=42%".
	Board  string
	Policy string
	// Governor, unless empty, is the kernel's governor in place of the one that Board names.
	Governor string
	// Seed drives the sensor's faults and the random policy.
	Seed uint64
	// Start is an observed instant at or just before the program's start.
	Start recording.Time
	// HostCores is how many cores the program may use where it really runs.
	// Zero is as many as the model has.
	HostCores int
	// CollectorWait, from 0 to 1, replaces the model's waiting share.
	CollectorWait *float64

	// The rest is for tests.

	// Model stands in for the profile's.
	Model   *boardfile.Model
	Physics Physics
	// KeepTruth makes [Board.Truth] available, and memory grow with the run.
	KeepTruth bool
	// Others plays the host's other processes too. Otherwise the board runs
	// only the program.
	Others bool
	// BareCaps keeps the policy from knowing of ondemand, so that caps disturb it.
	BareCaps bool
	// Idle is the length of each idle stretch. Zero is 2 s.
	Idle time.Duration
	// NoiseW and Uncalibrated are passed to the simulated meter.
	NoiseW       float64
	Uncalibrated bool
}

// A setup is what the board's name and settings come to.
type setup struct {
	name, title   string
	model         *boardfile.Model
	governor      string
	collectorWait float64
}

func (o Options) setup() (setup, error) {
	fields := strings.Split(strings.TrimPrefix(o.Board, "sim:"), ",")
	s := setup{name: fields[0], title: fields[0], model: o.Model, governor: performance}
	if s.model == nil {
		profile, err := Profile(s.name)
		if err != nil {
			return s, err
		}
		s.model, s.title = profile.Model, cmp.Or(profile.Title, s.name)
	}
	s.collectorWait = s.model.CollectorWait.Value
	for _, field := range fields[1:] {
		key, value, _ := strings.Cut(field, "=")
		digits, isPercentage := strings.CutSuffix(value, "%")
		switch percent, err := strconv.ParseFloat(digits, 64); {
		case key == "governor" && slices.Contains(kernelGovernors, value):
			s.governor = value
		case key == "wait" && isPercentage && err == nil:
			s.collectorWait = percent / 100
		default:
			return s, fmt.Errorf("a simulated board has no setting %q: "+
				"use governor=performance, governor=ondemand, or a waiting share such as wait=42%%", field)
		}
	}
	if s.governor = cmp.Or(o.Governor, s.governor); !slices.Contains(kernelGovernors, s.governor) {
		return s, fmt.Errorf("a simulated board has no model of the kernel's governor %q: "+
			"choose from %s, or use a real board", s.governor, strings.Join(kernelGovernors, ", "))
	}
	if o.CollectorWait != nil {
		s.collectorWait = *o.CollectorWait
	}
	if s.collectorWait >= 0 && s.collectorWait <= 1 {
		return s, nil
	}
	return s, fmt.Errorf("the collector's waiting share is %g%%: give one from 0 to 100%%", 100*s.collectorWait)
}
