package equipment

import (
	"context"
	"errors"
	"fmt"
	"io"

	"leadfoot/harness/internal/equipment/doctor"
)

// DoctorOptions says what [Doctor] examines. All of it may be empty.
type DoctorOptions struct {
	// Root holds the machine's sys, proc, dev and boot.
	Root string
	// Board names a profile to use in place of the detected one.
	Board string
	// Meter is the spec of a meter to try out, which loads the CPU for a few
	// seconds.
	Meter string
}

// Doctor checks a machine for whatever would spoil a measurement, and writes
// each finding and its fix to w. It changes no setting. Warnings are not an
// error, and a failed check is. If ctx ends, it stops after the check under way.
func Doctor(ctx context.Context, w io.Writer, o DoctorOptions) error {
	count := map[doctor.Level]int{}
	var writeErr error
	err := doctor.Examine(ctx, doctor.Options(o), func(f doctor.Finding) {
		if count[f.Level]++; writeErr == nil {
			writeErr = f.Print(w)
		}
	})
	if err = errors.Join(err, writeErr); err != nil {
		return err
	}
	if _, err := fmt.Fprintf(w, "\nPassed: %d. Warnings: %d. Failed: %d.\n", count[doctor.OK], count[doctor.Warn], count[doctor.Fail]); err != nil {
		return err
	}
	if count[doctor.Fail] > 0 {
		return errors.New("this machine is not ready to measure: fix what is marked FAIL")
	}
	return nil
}
