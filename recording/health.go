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
}

func (Health) kind() kind { return kindHealth }
