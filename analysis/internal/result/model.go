package result

import (
	"leadfoot/internal/boardfile"
	"leadfoot/recording"
)

// A Model says how a program's time and power depend on the clock, and what each cap would do.
// Its fields are those of the JSON report.
type Model struct {
	Format  int              `json:"format"`
	Source  recording.Source `json:"source"`
	Rail    *string          `json:"rail"`
	Board   *string          `json:"board"`
	Command []string         `json:"command"`
	// Shared lists, as KEY=VALUE, the kernel's governor and the GC settings that held in every run.
	Shared []string `json:"shared,omitempty"`
	// Rounds is the number of rounds in which every run counts. Only those are fitted.
	Rounds int    `json:"rounds"`
	Seed   uint64 `json:"seed"`

	// CollectorWait and ApplicationWait are the shares of CPU time, at the top clock, that do not
	// depend on the clock.
	CollectorWait   Bounded `json:"collector_wait"`
	ApplicationWait Bounded `json:"application_wait"`
	// BestCapKHz is the cap that saves most among those whose verdict is Saves, or nil if none does.
	BestCapKHz *int `json:"best_cap_khz"`

	// Caps has every step below the top clock, and Clocks those that the program ran at. Both rise.
	Caps       []PredictedCap      `json:"caps"`
	Clocks     []Clock             `json:"clocks"`
	IdlePowerW float64             `json:"idle_power_w"`
	Warnings   []recording.Warning `json:"warnings"`

	// Profile is the board as a simulation needs it.
	Profile boardfile.Profile `json:"-"`
}

// Bounded is an estimate with its 95% interval.
type Bounded struct {
	Estimate float64 `json:"estimate"`
	Low      float64 `json:"low"`
	High     float64 `json:"high"`
}

// A PredictedCap is a run whose clock is capped during each cycle, and is at the top otherwise.
type PredictedCap struct {
	KHz     int     `json:"khz"`
	EnergyJ float64 `json:"energy_j"`
	TimeS   float64 `json:"time_s"`
	// The changes are from a run that stays at the top clock. Their intervals hold for all caps at once.
	EnergyChange Change  `json:"energy_change"`
	TimeChange   Change  `json:"time_change"`
	Verdict      Verdict `json:"verdict"`
}

// A Clock holds the means of the runs that were held at one frequency.
type Clock struct {
	KHz             int     `json:"khz"`
	EnergyJ         float64 `json:"energy_j"`
	TimeS           float64 `json:"time_s"`
	CollectorCPUS   float64 `json:"collector_cpu_s"`
	ApplicationCPUS float64 `json:"application_cpu_s"`
	// The rail's whole power during cycles, and in the rest of the run.
	PowerDuringGCW  Bounded `json:"power_during_gc_w"`
	PowerBetweenGCW Bounded `json:"power_between_gc_w"`
}
