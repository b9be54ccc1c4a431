package harness

import (
	"context"
	"io"

	"leadfoot/harness/internal/equipment"
	"leadfoot/harness/internal/equipment/doctor"
)

type (
	// CalibrateOptions says which sensor [Calibrate] fits, and to which currents.
	CalibrateOptions = equipment.CalibrateOptions
)

// Doctor checks a machine for whatever would spoil a measurement, and writes each
// finding to w.
func Doctor(ctx context.Context, w io.Writer, o DoctorOptions) error {
	return doctor.Run(ctx, w, o)
}

// Calibrate fits a Hall sensor's readings to known currents, and stores the result.
func Calibrate(ctx context.Context, w io.Writer, o CalibrateOptions) error {
	return equipment.Calibrate(ctx, w, o)
}
