package meter

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net/url"
	"path/filepath"
	"strings"

	"leadfoot/internal/calibration"
	"leadfoot/internal/caller"
	"leadfoot/recording"
)

func (c *config) calibrationPath() (string, error) {
	if c.calibration != "" {
		return c.calibration, nil
	}
	dir, err := caller.ConfigDir()
	return filepath.Join(dir, "calibrations", url.PathEscape(c.identity)+".json"), err
}

// loadCalibration returns nil if the meter has none.
func (c *config) loadCalibration() (*calibration.Calibration, error) {
	path, err := c.calibrationPath()
	if c.identity == "" || err != nil {
		return nil, nil // Without a home there is no stored calibration.
	}
	stored, err := calibration.Load(path)
	if errors.Is(err, fs.ErrNotExist) && c.calibration == "" {
		return nil, nil
	}
	return &stored, err
}

// checkCalibration refuses a named file that was made for another meter. One
// that names no meter must at least be near this one's data sheet.
func (c *config) checkCalibration(stored *calibration.Calibration, dataSheet recording.Line) error {
	const wayOut = "calibrate this meter with \"leadfoot calibrate --meter\", or leave calibration out"
	if c.calibration == "" {
		return nil
	}
	if stored.Meter != "" {
		other, err := parseConfig(stored.Meter)
		if err != nil || other.identityWithoutPort() != c.identityWithoutPort() {
			return fmt.Errorf("%s was made for another meter, %q; %s", c.calibration, stored.Meter, wayOut)
		}
		return nil
	}
	gain := stored.Scale.Gain / cmp.Or(c.rawPerReading, 1)
	ratio, atZero := gain/dataSheet.Gain, stored.Scale.Offset-gain*dataSheet.Offset/dataSheet.Gain
	if !(math.Abs(math.Abs(ratio)-1) <= 0.25 && math.Abs(atZero) <= 0.5+0.05*math.Abs(dataSheet.Offset)) {
		return fmt.Errorf("%s does not fit this meter: its gain is %.3g times the data sheet's, "+
			"and it reads %.3g A where the data sheet gives no current; %s", c.calibration, ratio, atZero, wayOut)
	}
	return nil
}

// identityWithoutPort returns the meter's identity on any bus or serial line.
func (c *config) identityWithoutPort() string { return strings.Replace(c.identity, c.port, "", 1) }

func (c *config) calibrate(about *recording.Meter, stored *calibration.Calibration) {
	about.Scale = recording.Line{Gain: stored.Scale.Gain / cmp.Or(c.rawPerReading, 1), Offset: stored.Scale.Offset}
	about.Calibrated, about.GainError = true, cmp.Or(stored.GainError, about.GainError)
	about.NoiseW, about.OffsetErrorW = stored.NoiseA*about.Volts, stored.OffsetErrorA*about.Volts
}
