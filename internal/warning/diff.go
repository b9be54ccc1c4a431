package warning

// Warnings about a comparison of profiles.
const (
	EnergyUnknown Code = "energy_unknown"
	RailsDiffer   Code = "rails_differ"
)
