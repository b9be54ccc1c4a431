package recording

const kindHealth kind = 112

// Health is the state of the board at one instant.
type Health struct {
	At Time `json:"at_ns"`
	// TemperatureC is nil on a machine without a sensor.
	TemperatureC *float64 `json:"temperature_c,omitempty"`
	// Throttled is set while firmware or the kernel holds the clock down.
	Throttled    bool `json:"throttled,omitempty"`
	UnderVoltage bool `json:"under_voltage,omitempty"`
	// MeasuredKHz is the CPU's clock as a Raspberry Pi's firmware measured it, while the kernel
	// had set KernelKHz. Both are zero where that is not known.
	MeasuredKHz int `json:"measured_khz,omitempty"`
	KernelKHz   int `json:"kernel_khz,omitempty"`
}

func (Health) kind() kind { return kindHealth }
