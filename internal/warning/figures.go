package warning

// Warnings about a run's figures.
const (
	RecordingCut     Code = "recording_cut"
	RecordingDamaged Code = "recording_damaged"
	CutShort         Code = "cut_short"
	NotRecorded      Code = "not_recorded"
	SettingIgnored   Code = "setting_ignored"
	NoCycles         Code = "no_cycles"
	MissedCycles     Code = "missed_cycles"
	LateCycles       Code = "late_cycles"
	NoSamples        Code = "no_samples"
	PowerNotPositive Code = "power_not_positive"
	PowerGaps        Code = "power_gaps"
	PowerClipped     Code = "power_clipped"
	TotalsOnly       Code = "totals_only"
	Unresolved       Code = "unresolved"
	CollectorUnknown Code = "collector_unknown"
	Throttled        Code = "throttled"
	UnderVoltage     Code = "under_voltage"
	PolicyIdle       Code = "policy_idle"
	PolicyLate       Code = "policy_late"
	StartedWarm      Code = "started_warm"
)
