package recording

import "time"

// Meter says how power was read, and holds the calibration that turns a raw
// [Sample] into watts.
type Meter struct {
	// Spec is the meter as the user would name it again, such as
	// "ads1115:bus=1,addr=0x48,sensor=acs714,volts=5.1".
	Spec string `json:"spec"`
	// Name is short and for people, such as "ACS714 + ADS1115".
	Name string `json:"name"`
	// Rail says what the meter feeds, such as "board input" or "CPU rail".
	Rail string `json:"rail"`

	// Scale turns Sample.Raw into amperes, or into watts if ReadsPower is set.
	Scale      Line `json:"scale"`
	ReadsPower bool `json:"reads_power,omitempty"`
	// SupplyScale turns Sample.Aux into the rail's volts. When it is nil the
	// rail is taken to be at Volts.
	SupplyScale *Line   `json:"supply_scale,omitempty"`
	Volts       float64 `json:"volts,omitempty"`
	// ReferenceScale turns Sample.Aux into a ratiometric sensor's supply as a
	// fraction of its nominal value. Raw is divided by that before Scale.
	ReferenceScale *Line `json:"reference_scale,omitempty"`

	// Period is the nominal time between samples.
	Period time.Duration `json:"period_ns"`
	// Lag is how long after a change of load the readings follow it. Sample
	// times are not corrected for it; analysis does that.
	Lag time.Duration `json:"lag_ns,omitempty"`
	// TimingError is the standard error of a sample's position in time.
	TimingError time.Duration `json:"timing_error_ns,omitempty"`
	// NoiseW is the standard deviation of one sample as calibration found it,
	// or zero when not known.
	NoiseW float64 `json:"noise_w,omitempty"`

	// Calibrated is set when Scale comes from known currents and not from a
	// data sheet.
	Calibrated bool `json:"calibrated,omitempty"`
	// GainError, a fraction, and OffsetErrorW bound the error that is common
	// to all samples. Zero is not known.
	GainError    float64 `json:"gain_error,omitempty"`
	OffsetErrorW float64 `json:"offset_error_w,omitempty"`
	// TotalsOnly marks a meter that is fit for a run's total and no more.
	TotalsOnly bool `json:"totals_only,omitempty"`
}

// MeterClock says how well a meter's own clock was matched to ours, at the end
// of the run. Sample times are already on ours.
type MeterClock struct {
	// Offset is our clock less the meter's.
	Offset time.Duration `json:"offset_ns"`
	// DriftPPM is how much faster the meter's clock runs than ours.
	DriftPPM float64 `json:"drift_ppm"`
	// Error is the typical doubt about the match. It leaves out the link's
	// shortest delay, which cannot be seen and is part of [Meter.Lag].
	Error time.Duration `json:"error_ns"`
	// Bounded is set for a meter that another machine read. Error is then the most by
	// which the match can be wrong, the link's shortest delay included.
	Bounded bool `json:"bounded,omitempty"`
}

func (MeterClock) kind() kind { return kindMeterClock }

// A Line maps a raw reading x to Gain*x + Offset.
type Line struct {
	Gain   float64 `json:"gain"`
	Offset float64 `json:"offset,omitempty"`
}

// At evaluates the line.
func (l Line) At(x float64) float64 { return l.Gain*x + l.Offset }

// Watts returns the mean power over the sample's window.
func (m *Meter) Watts(s Sample) float64 {
	raw := float64(s.Raw)
	if m.ReferenceScale != nil {
		raw /= m.ReferenceScale.At(float64(s.Aux))
	}
	value := m.Scale.At(raw)
	switch {
	case m.ReadsPower:
		return value
	case m.SupplyScale != nil:
		return value * m.SupplyScale.At(float64(s.Aux))
	default:
		return value * m.Volts
	}
}
