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

func (p *plan) calibrationPath() (string, error) {
	if p.calibration != "" {
		return p.calibration, nil
	}
	dir, err := caller.ConfigDir()
	return filepath.Join(dir, "calibrations", url.PathEscape(p.identity)+".json"), err
}

// loadCalibration returns nil if the meter has none.
func (p *plan) loadCalibration() (*calibration.Calibration, error) {
	path, err := p.calibrationPath()
	if p.identity == "" || err != nil {
		return nil, nil // Without a home there is no stored calibration.
	}
	c, err := calibration.Load(path)
	if errors.Is(err, fs.ErrNotExist) && p.calibration == "" {
		return nil, nil
	}
	return &c, err
}

// checkCalibration refuses a named file that was made for another meter. One
// that names no meter must at least be near this one's data sheet.
func (p *plan) checkCalibration(c *calibration.Calibration, dataSheet recording.Line) error {
	const wayOut = "calibrate this meter with \"leadfoot calibrate --meter\", or leave calibration out"
	if p.calibration == "" {
		return nil
	}
	if c.Meter != "" {
		if other, err := newPlan(c.Meter); err != nil || other.wherever() != p.wherever() {
			return fmt.Errorf("%s was made for another meter, %q; %s", p.calibration, c.Meter, wayOut)
		}
		return nil
	}
	gain := c.Scale.Gain / cmp.Or(p.rawPerReading, 1)
	ratio, atZero := gain/dataSheet.Gain, c.Scale.Offset-gain*dataSheet.Offset/dataSheet.Gain
	if !(math.Abs(math.Abs(ratio)-1) <= 0.25 && math.Abs(atZero) <= 0.5+0.05*math.Abs(dataSheet.Offset)) {
		return fmt.Errorf("%s does not fit this meter: its gain is %.3g times the data sheet's, and it reads %.3g A where that reads none; %s", p.calibration, ratio, atZero, wayOut)
	}
	return nil
}

// wherever returns the meter's identity on any bus or serial line.
func (p *plan) wherever() string { return strings.Replace(p.identity, p.port, "", 1) }

func (p *plan) calibrate(about *recording.Meter, c *calibration.Calibration) {
	about.Scale = recording.Line{Gain: c.Scale.Gain / cmp.Or(p.rawPerReading, 1), Offset: c.Scale.Offset}
	about.Calibrated, about.GainError = true, cmp.Or(c.GainError, about.GainError)
	about.NoiseW, about.OffsetErrorW = c.NoiseA*about.Volts, c.OffsetErrorA*about.Volts
}
