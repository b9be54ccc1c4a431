// Package calibration fits a current sensor's line to known currents, and keeps
// the result in a file.
//
// A reading is a meter's raw number: a chip's counts, or what a serial meter
// prints in its column.
package calibration

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"time"

	"leadfoot/internal/caller"
	"leadfoot/internal/text/textfile"
	"leadfoot/recording"
)

// A Calibration is what a file holds.
type Calibration struct {
	// Meter is the spec that it was made for, if any.
	Meter string    `json:"meter,omitempty"`
	Made  time.Time `json:"made"`
	// Scale maps a reading to amperes.
	Scale recording.Line `json:"scale_a"`
	// NoiseA is the standard deviation of one reading.
	NoiseA float64 `json:"noise_a"`
	// GainError, a fraction, and OffsetErrorA bound the error of Scale. GainError
	// is zero when the gain is the data sheet's.
	GainError    float64 `json:"gain_error,omitempty"`
	OffsetErrorA float64 `json:"offset_error_a"`
}

// Load reads the file at path.
func Load(path string) (Calibration, error) {
	var c Calibration
	content, err := textfile.Read(path)
	if err != nil {
		return c, err
	}
	if err := json.Unmarshal(content, &c); err != nil {
		return c, fmt.Errorf("%s is not a calibration: %w; run \"leadfoot calibrate --force\", or remove it", path, err)
	}
	if c.Scale.Gain == 0 || min(c.NoiseA, c.GainError, c.OffsetErrorA) < 0 || math.Abs(c.Scale.Offset) > 1000 {
		return c, fmt.Errorf("%s holds no usable calibration; run \"leadfoot calibrate --force\", or remove it", path)
	}
	return c, nil
}

// Save writes the file at path, replacing what was there.
func (c Calibration) Save(path string) error {
	content, err := json.MarshalIndent(c, "", "  ")
	if err == nil {
		err = caller.MkdirAll(filepath.Dir(path))
	}
	if err == nil {
		err = caller.WriteFile(path, append(content, '\n'))
	}
	if err != nil {
		return fmt.Errorf("storing the calibration: %w", err)
	}
	return nil
}
