package boardfile

import (
	"errors"
	"fmt"
	"slices"

	"leadfoot/recording"
)

// A Model is the physics of a simulated board. Its rail draws IdleW, plus each
// domain's Shared power while any of its cores is busy, plus Core power for
// each busy core.
type Model struct {
	// Rail says where the sensor sits, such as "board input".
	Rail  string      `toml:"rail"`
	Volts Coefficient `toml:"volts,inline"`
	IdleW Coefficient `toml:"idle_w,inline"`
	// CollectorPower is what a core draws while collecting, as a fraction of
	// what it draws for the application.
	CollectorPower Coefficient `toml:"collector_power,inline"`
	// CollectorWait and ApplicationWait are the shares of CPU time that wait on
	// memory, and so do not scale with the clock, on the fastest core at its
	// top frequency.
	CollectorWait   Coefficient `toml:"collector_wait,inline"`
	ApplicationWait Coefficient `toml:"application_wait,inline"`
	// TransitionUS is the time from a request to the new frequency.
	TransitionUS Coefficient `toml:"transition_us,inline"`
	// The chip settles HeatCPerW above the room, with time constant HeatS.
	HeatCPerW Coefficient `toml:"heat_c_per_w,inline"`
	HeatS     Coefficient `toml:"heat_s,inline"`
	Clusters  []Cluster   `toml:"cluster"`
}

// A Cluster is a set of like cores.
type Cluster struct {
	CPUs []int `toml:"cpus"`
	// ClockPerCore makes each core a domain. Otherwise the cluster is one.
	ClockPerCore bool  `toml:"clock_per_core"`
	StepsKHz     []int `toml:"steps_khz"`
	// WorkPerClock compares the clusters of one board, in any unit.
	WorkPerClock Coefficient `toml:"work_per_clock,inline"`
	Core         Curve       `toml:"core,inline"`
	Shared       Curve       `toml:"shared,inline"`
}

// Provenance says where a figure came from, or else why it was assumed.
type Provenance struct {
	Source  string `toml:"source,omitempty"`
	Assumed string `toml:"assumed,omitempty"`
}

// A Coefficient is one figure of a [Model].
type Coefficient struct {
	Value float64 `toml:"value"`
	Provenance
}

// A Curve gives power against frequency. The cubic term stands for a voltage
// that rises with the clock.
type Curve struct {
	W        float64 `toml:"w"`
	WPerGHz  float64 `toml:"w_per_ghz"`
	WPerGHz3 float64 `toml:"w_per_ghz3"`
	Provenance
}

// Watts evaluates the curve.
func (c Curve) Watts(khz int) float64 {
	ghz := float64(khz) / 1e6
	return c.W + c.WPerGHz*ghz + c.WPerGHz3*ghz*ghz*ghz
}

// Domains returns the model's frequency domains, each named after its first
// CPU as the kernel would name it.
func (m *Model) Domains() []recording.Domain {
	var domains []recording.Domain
	for _, c := range m.Clusters {
		size := len(c.CPUs)
		if c.ClockPerCore {
			size = 1
		}
		for cpus := range slices.Chunk(c.CPUs, size) {
			domains = append(domains, recording.Domain{ID: cpus[0], CPUs: slices.Clone(cpus),
				StepsKHz: slices.Clone(c.StepsKHz)})
		}
	}
	return domains
}

func (m *Model) check() error {
	if m.Rail == "" || len(m.Clusters) == 0 {
		return errors.New("a model needs a rail and at least one [[model.cluster]]")
	}
	errs := []error{
		within("volts", m.Volts.Value, 0.1, 100),
		within("idle_w", m.IdleW.Value, 0, 1000),
		within("collector_power", m.CollectorPower.Value, 0.01, 10),
		within("collector_wait", m.CollectorWait.Value, 0, 1),
		within("application_wait", m.ApplicationWait.Value, 0, 1),
		within("transition_us", m.TransitionUS.Value, 0, 1e6),
		within("heat_c_per_w", m.HeatCPerW.Value, 0, 1000),
		within("heat_s", m.HeatS.Value, 0, 1e6),
	}
	next := 0
	for _, c := range m.Clusters {
		errs = append(errs, c.check(next))
		next += len(c.CPUs)
	}
	return errors.Join(errs...)
}

func (c Cluster) check(firstCPU int) error {
	if len(c.CPUs) == 0 || len(c.StepsKHz) == 0 {
		return errors.New("a cluster needs cpus and steps_khz")
	}
	for i, cpu := range c.CPUs {
		if cpu != firstCPU+i {
			return fmt.Errorf("cpus has %d where %d should be: number them from 0, in order", cpu, firstCPU+i)
		}
	}
	below := 999
	for _, khz := range c.StepsKHz {
		if khz <= below {
			return fmt.Errorf("steps_khz has %d: give kHz, in rising order", khz)
		}
		below = khz
		err := errors.Join(within("core power", c.Core.Watts(khz), 0.001, 1000),
			within("shared power", c.Shared.Watts(khz), 0, 1000))
		if err != nil {
			return fmt.Errorf("at %d kHz, %w", khz, err)
		}
	}
	return within("work_per_clock", c.WorkPerClock.Value, 0.01, 1000)
}

func within(key string, value, low, high float64) error {
	if value >= low && value <= high {
		return nil
	}
	return fmt.Errorf("%s is %g, and must be from %g to %g", key, value, low, high)
}
