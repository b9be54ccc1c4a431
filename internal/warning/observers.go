package warning

// Warnings about the sources of cycles, of CPU use, of profiles and of metrics.
const (
	UnverifiedRuntime       Code = "unverified_runtime"
	EventsOverflow          Code = "events_overflow"
	CyclesFromGCTrace       Code = "cycles_from_gctrace"
	GCTraceDisagrees        Code = "gctrace_disagrees"
	CPUUseCoarse            Code = "cpu_use_coarse"
	CPUUseLost              Code = "cpu_use_lost"
	ProfileSamplesLost      Code = "profile_samples_lost"
	ProfileNoCallers        Code = "profile_no_callers"
	ProfileCallersEstimated Code = "profile_callers_estimated"
	ProfileTooDeep          Code = "profile_too_deep"
	MetricInlined           Code = "metric_inlined"
	MetricRemoved           Code = "metric_removed"
	MetricOverflow          Code = "metric_overflow"
	MetricOverhead          Code = "metric_overhead"
	MetricShortCalls        Code = "metric_short_calls"
	MetricEnergyUnknown     Code = "metric_energy_unknown"
)
