package meter

import (
	"cmp"

	"leadfoot/recording"
)

// Info is what a spec says of its meter. A reading is a chip's counts, or the
// number that a serial meter prints.
type Info struct {
	// Kind is the spec's first word, such as "ads1115".
	Kind string
	// Device is the file that is opened, such as /dev/i2c-1. It is empty for a
	// meter that is found by name when it is opened.
	Device string
	// Bus and Addr place a chip on an I2C bus. Addr is zero for other meters.
	Bus  int
	Addr uint16
	// FeedsBoard is set for a meter that cuts the board's power when it is closed.
	// It opens only with [Options.OtherMachine].
	FeedsBoard bool

	// ReadsCurrent is set for a meter that can be calibrated. The remaining fields
	// are zero for any other.
	ReadsCurrent bool
	// CalibrationFile is where [Open] looks for a calibration; it need not exist.
	// It is empty if the spec names none and the user has no settings folder.
	CalibrationFile string
	// RawPerReading is [recording.Sample.Raw] for a reading of 1.
	RawPerReading float64
	// DataSheet maps a reading to amperes without a calibration. Its Gain is zero
	// if only the open device can tell.
	DataSheet recording.Line
}

// Inspect checks a spec and describes its meter, without touching a device.
func Inspect(spec string) (Info, error) {
	c, err := parseConfig(spec)
	if err != nil {
		return Info{}, err
	}
	info := c.Info
	if c.identity == "" {
		return info, nil
	}
	info.ReadsCurrent, info.RawPerReading = true, cmp.Or(c.rawPerReading, 1)
	if c.scale.Gain != 0 {
		info.DataSheet = c.describe(recording.Meter{Scale: c.scale}).Scale
		info.DataSheet.Gain *= info.RawPerReading
	}
	if path, err := c.calibrationPath(); err == nil {
		info.CalibrationFile = path
	}
	return info, nil
}
