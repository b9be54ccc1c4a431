package governor

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"leadfoot/governor/internal/policy"
	"leadfoot/recording"
)

// steerProcs is the least GOMAXPROCS at which the runtime, which gives marking
// a quarter of the processors, dedicates one to it.
const steerProcs = 4

// Check names what would keep the policy from working on a board with the
// given source of events. While the source is not known, pass "" or "auto".
func (s Spec) Check(board recording.Board, events string) error {
	_, _, err := s.fit(board.Domains)
	known := events != "" && events != "auto"
	switch {
	case err != nil:
	case s.NeedsWorkers() && board.Cores > 0 && board.Cores < steerProcs:
		//nolint:staticcheck // Go is a name.
		err = fmt.Errorf("Go has dedicated mark workers only from %d processors on, and this board has %d; use cap",
			steerProcs, board.Cores)
	case known && s.NeedsEdges() && events == "gctrace":
		err = errors.New("gctrace tells of a cycle only when it is over, too late to act; " +
			"use --events ebpf, watch or poll")
	case known && s.NeedsEdges() && events == "none":
		err = errors.New("no collections can be seen in this program, so there is nothing to act on; " +
			"use always:F or stock")
	case known && s.NeedsWorkers() && events != "ebpf":
		err = fmt.Errorf("only ebpf sees which thread is a mark worker, and events come from %s; "+
			"use --events ebpf (root, and a kernel with uprobes) or cap", events)
	case known && s.sweep && events != "ebpf":
		err = fmt.Errorf("only ebpf sees the end of sweep, and events come from %s; "+
			"use --events ebpf (root, and a kernel with uprobes) or drop the sweep option", events)
	}
	return s.wrap(err)
}

// CheckUnder names what keeps the policy from working under a kernel's governor that
// the user has chosen. Empty is the board's own.
func (s Spec) CheckUnder(kernels string) error {
	if kernels == "" || !s.userspace {
		return nil
	}
	return s.wrap(fmt.Errorf("via=userspace replaces the kernel's governor, so it cannot run under %q; drop one",
		kernels))
}

// wrap puts the policy before an error, which may be nil.
func (s Spec) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("policy %s: %w", s, err)
}

// fit returns each domain's table and the policy's frequency snapped to it. A
// domain that is not governed has nil and zero.
func (s Spec) fit(domains []recording.Domain) (tables []policy.Table, kHz []int, err error) {
	tables, kHz = make([]policy.Table, len(domains)), make([]int, len(domains))
	if s.Name() == nameStock {
		return tables, kHz, nil
	}
	chosen, err := s.choose(domains)
	if err != nil {
		return nil, nil, err
	}
	inRange, movable := s.name == nameAdaptive, false
	var offers []string
	for _, i := range chosen {
		table := policy.Table(domains[i].StepsKHz)
		if len(table) == 0 {
			return nil, nil, fmt.Errorf("domain %d lists no frequencies, which happens when its CPUs are offline; "+
				"bring one online, or choose others with domains=", domains[i].ID)
		}
		tables[i], movable = table, movable || len(table) > 1
		offers = append(offers, fmt.Sprintf("domain %d runs from %s to %s",
			domains[i].ID, megahertz(table[0]), megahertz(table.Top())))
		if s.name == nameAdaptive {
			continue
		}
		want := cmp.Or(s.kHz, int(math.Round(s.fraction*float64(table.Top()))))
		// People write 998MHz for 998400 kHz, and 1.5GHz for 1497600.
		slack := want / 200
		inRange = inRange || want+slack >= table[0] && want-slack <= table.Top()
		below, above := table.Down(want), table.Up(want)
		roundUp := above-want <= slack && above-want < want-below
		if s.name == nameBoost {
			roundUp = want-below > slack
		}
		if kHz[i] = below; roundUp {
			kHz[i] = above
		}
	}
	if !movable {
		return nil, nil, errors.New("the kernel offers only one frequency; " +
			"on a Raspberry Pi, take force_turbo out of config.txt")
	}
	if !inRange {
		return nil, nil, fmt.Errorf("the frequency is out of range: %s; choose one in that range",
			strings.Join(offers, ", "))
	}
	return tables, kHz, nil
}

// choose returns the indexes of the domains to govern.
func (s Spec) choose(domains []recording.Domain) ([]int, error) {
	if len(domains) == 0 {
		return nil, errors.New("this machine has no cpufreq, so its clock cannot be set; " +
			"use a board with cpufreq, or --board sim:pi4")
	}
	if s.name == nameSteer && len(domains) < 2 {
		return nil, errors.New("all cores share one clock here, so there is nowhere to steer workers to; use cap")
	}
	var chosen []int
	var ids []string
	for i, d := range domains {
		ids = append(ids, strconv.Itoa(d.ID))
		if s.domains == nil || slices.Contains(s.domains, d.ID) {
			chosen = append(chosen, i)
		}
	}
	for _, id := range s.domains {
		if !slices.Contains(ids, strconv.Itoa(id)) {
			return nil, fmt.Errorf("there is no domain %d online; choose from %s", id, strings.Join(ids, ", "))
		}
	}
	if s.name == nameSteer {
		// The first holds CPU 0, which is never offline, and on big.LITTLE boards is a little core.
		return chosen[:1], nil
	}
	return chosen, nil
}

func megahertz(kHz int) string { return strconv.FormatFloat(float64(kHz)/1000, 'f', -1, 64) + " MHz" }
