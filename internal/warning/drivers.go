package warning

// Warnings that only the drivers of real meters give.
const (
	MeterNoCurrent Code = "meter_no_current"
	MeterOverrun   Code = "meter_overrun"
	MeterShunt     Code = "meter_shunt"
	MeterTiming    Code = "meter_timing"
)
