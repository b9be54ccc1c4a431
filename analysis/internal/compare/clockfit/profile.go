package clockfit

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"leadfoot/analysis/internal/result"
	"leadfoot/internal/boardfile"
	"leadfoot/internal/text/plaintext"
)

// profile returns the fastest cores of the board, as this program uses them.
func (s *study) profile(m *result.Model, f *fit) boardfile.Profile {
	board := s.header.Board
	name := cmp.Or(board.Name, board.Model, "an unnamed board")
	source := boardfile.Provenance{Source: fmt.Sprintf("fitted to %s runs on %s", m.Source, name)}
	found := func(x float64) boardfile.Coefficient {
		return boardfile.Coefficient{Value: rounded(x), Provenance: source}
	}
	assumed := func(x float64, why string) boardfile.Coefficient {
		return boardfile.Coefficient{Value: x, Provenance: boardfile.Provenance{Assumed: why}}
	}

	// Between cycles only the application draws power. What is left of the cycles' energy is the collector's.
	var coreW []float64
	var collectorJ, asApplicationJ float64
	for _, p := range f.means {
		aboveIdle := func(part stretch) float64 { return (part.watts - s.idleW) * part.seconds }
		watts := max(aboveIdle(p.between)/p.between.applicationCPU, leastCoreW)
		coreW, asApplicationJ = append(coreW, watts), asApplicationJ+watts*p.collectorCPU
		collectorJ += aboveIdle(p.during) - watts*p.during.applicationCPU
	}
	core := fitCurve(powerForm, s.kHz, coreW).coefficients
	cluster := boardfile.Cluster{
		StepsKHz: s.steps, WorkPerClock: assumed(1, "the only cluster"),
		Core: boardfile.Curve{
			W: rounded(core[0]), WPerGHz: rounded(core[1]), WPerGHz3: rounded(core[2]), Provenance: source,
		},
		Shared: boardfile.Curve{Provenance: boardfile.Provenance{Assumed: "it is counted in core"}},
	}
	for _, d := range board.Domains {
		if slices.Equal(d.StepsKHz, s.steps) {
			cluster.ClockPerCore = len(d.CPUs) == 1
			for range d.CPUs {
				cluster.CPUs = append(cluster.CPUs, len(cluster.CPUs))
			}
		}
	}

	const heat = "a small heat sink and no fan"
	model := &boardfile.Model{
		Rail: cmp.Or(s.header.Meter.Rail, "rail not named"), Volts: assumed(5.1, "the meter does not say"),
		IdleW: found(s.idleW), CollectorPower: found(min(max(collectorJ/asApplicationJ, 0.01), 10)),
		CollectorWait: found(m.CollectorWait.Estimate), ApplicationWait: found(m.ApplicationWait.Estimate),
		TransitionUS: assumed(0, "the runs do not show it"),
		HeatCPerW:    assumed(7.5, heat), HeatS: assumed(60, heat),
		Clusters: []boardfile.Cluster{cluster},
	}
	if volts := s.header.Meter.Volts; volts > 0 {
		model.Volts = boardfile.Coefficient{Value: volts, Provenance: boardfile.Provenance{Source: "the meter's"}}
	}
	if s.delayS > 0 {
		model.TransitionUS = found(1e6 * s.delayS)
	}
	title := fmt.Sprintf("%s, as fitted to %s", cmp.Or(board.Model, name), plaintext.Command(m.Command[:1]))
	return boardfile.Profile{Title: strings.ToValidUTF8(title, "?"), Model: model}
}

// rounded keeps the file easy to read.
func rounded(x float64) float64 { return math.Round(x*1e5) / 1e5 }

// leastCoreW stands for a busy core whose power is lost in the noise. A profile allows no less than 1 mW.
const leastCoreW = 0.002
