package warning

// Warnings about imported logs and power files.
const (
	SeveralProcesses     Code = "several_processes"
	ProcessesInterleaved Code = "processes_interleaved"
	LogStartsLate        Code = "log_starts_late"
	LogCut               Code = "log_cut"
	LogReversed          Code = "log_reversed"
	GCTraceUnreadable    Code = "gctrace_unreadable"
	GCTraceRepeated      Code = "gctrace_repeated"
	UnitAssumed          Code = "unit_assumed"
	SignReversed         Code = "sign_reversed"
	PowerUnusual         Code = "power_unusual"
	RateUnusual          Code = "rate_unusual"
	StampsShared         Code = "stamps_shared"
	VoltsUnused          Code = "volts_unused"
	VoltsDiffer          Code = "volts_differ"
	ColumnAssumed        Code = "column_assumed"
	ReadingsInvalid      Code = "readings_invalid"
	ReadingsDoubtful     Code = "readings_doubtful"
	RowsUnreadable       Code = "rows_unreadable"
	RowsDisordered       Code = "rows_disordered"
	LinesSkipped         Code = "lines_skipped"
	PowerCut             Code = "power_cut"
	AlignedByClock       Code = "aligned_by_clock"
	ClockStepped         Code = "clock_stepped"
	PowerFallsInGC       Code = "power_falls_in_gc"
)
