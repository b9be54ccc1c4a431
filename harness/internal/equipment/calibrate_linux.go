// Package equipment prepares a board and its meter for measuring. [Calibrate] fits a current sensor to known
// currents, and package doctor checks the rest.
package equipment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"leadfoot/harness/internal/importer/powerfile"
	"leadfoot/internal/calibration"
	"leadfoot/internal/caller"
	"leadfoot/internal/text/plaintext"
	"leadfoot/sampler/meter"
)

// CalibrateOptions says what to calibrate, and against what.
type CalibrateOptions struct {
	// Meter is a spec. It may be empty when every point comes from a file.
	Meter, Root string
	// Points holds the known currents. "500mA" is measured live, "500mA=FILE" is
	// read from a file, and so is "FILE" if its name holds the current. With none,
	// the user is asked for them.
	Points []string
	// Column and Decimal, "point" or "comma", say how to read a file that is ambiguous.
	Column, Decimal string
	// Duration is how long each current is measured live.
	Duration time.Duration
	// Accuracy is that of the known currents, as a fraction.
	Accuracy float64
	// File is where the calibration is kept, if not in the meter's usual place.
	File string
	// Check compares the stored calibration with the points, and stores nothing.
	Check bool
	// Force replaces a stored calibration.
	Force bool
	// Answers is where the user's answers come from, a line each. Live
	// measurements need it.
	Answers io.Reader

	// out gets the dialogue and the result.
	out io.Writer
}

// A knownCurrent is a parsed point. file is empty for a live one.
type knownCurrent struct {
	amps float64
	file string
}

// Validate reports what is wrong with the options themselves.
func (o CalibrateOptions) Validate() error {
	_, err := o.currents()
	return err
}

func (o CalibrateOptions) currents() (currents []knownCurrent, err error) {
	live := len(o.Points) == 0
	for _, text := range o.Points {
		c, err := parseKnownCurrent(text)
		if err != nil {
			return nil, err
		}
		currents, live = append(currents, c), live || c.file == ""
	}
	switch {
	case live && o.Meter == "":
		return nil, errors.New("name the meter with --meter, or give files of readings, as in 500mA=FILE")
	case o.Check && o.Meter == "" && o.File == "":
		return nil, errors.New("--check needs --meter or --file, to find the calibration")
	case live && o.Duration <= 0:
		return nil, errors.New("--duration must be positive")
	case live && o.Answers == nil:
		return nil, errors.New("a live measurement asks the user to set each current: set CalibrateOptions.Answers")
	case !(o.Accuracy >= 0 && o.Accuracy < 0.5):
		return nil, errors.New("--accuracy is a percentage from 0 to 50")
	case o.Decimal != "" && o.Decimal != "point" && o.Decimal != "comma":
		return nil, errors.New("--decimal is point or comma")
	case o.Meter != "":
		_, err = o.target()
	}
	return currents, err
}

// target describes the meter, if it is one that can be calibrated.
func (o CalibrateOptions) target() (meter.Info, error) {
	info, err := meter.Inspect(o.Meter)
	switch {
	case err != nil:
	case !info.ReadsCurrent:
		err = fmt.Errorf("this %s meter reads power, not current, so it cannot be calibrated against a known current",
			info.Kind)
	case info.CalibrationFile == "" && o.File == "":
		err = errors.New("there is no settings folder to keep a calibration in; " +
			"set HOME or LEADFOOT_CONFIG_DIR, or name a file with --file")
	}
	return info, err
}

var (
	currentSyntax    = regexp.MustCompile(`(?i)^([-+]?(?:\d+(?:[.,]\d*)?|\.\d+)) *(m?a|)$`)
	currentInName    = regexp.MustCompile(`(?i)(?:^|[^\d.,a-z])(\d+(?:[.,]\d+)?)[ _]?(m?a)(?:[^a-z\d]|$)`)
	commaOfThousands = regexp.MustCompile(`^[-+]?[1-9]\d{0,2},\d{3}$`)
)

// parseCurrent reads "500mA", "0.5 A" or "0".
func parseCurrent(text string) (float64, error) {
	m := currentSyntax.FindStringSubmatch(strings.TrimSpace(text))
	if m == nil {
		return 0, fmt.Errorf("%q is not a current, such as 500mA or 0.5A", text)
	}
	amps, err := strconv.ParseFloat(strings.Replace(m[1], ",", ".", 1), 64)
	if strings.EqualFold(m[2], "mA") {
		amps /= 1000
	}
	switch {
	case m[2] == "" && amps != 0:
		return 0, fmt.Errorf("%q needs its unit: mA or A", text)
	case commaOfThousands.MatchString(m[1]):
		return 0, fmt.Errorf("the comma in %q could mark decimals or thousands; leave it out, or write a point", text)
	case err != nil || math.Abs(amps) > 50:
		return 0, fmt.Errorf("%q is beyond any sensor's range; is it in mA?", text)
	}
	return amps, nil
}

func parseKnownCurrent(text string) (knownCurrent, error) {
	current, file, hasFile := strings.Cut(text, "=")
	if currentSyntax.MatchString(strings.TrimSpace(current)) && (!hasFile || file != "") {
		amps, err := parseCurrent(current)
		return knownCurrent{amps, file}, err
	}
	found := currentInName.FindAllStringSubmatch(filepath.Base(text), -1)
	if len(found) != 1 {
		return knownCurrent{},
			fmt.Errorf("%q gives no current: write 500mA to measure one, or 500mA=FILE for a file of readings", text)
	}
	amps, err := parseCurrent(found[0][1] + found[0][2])
	return knownCurrent{amps, text}, err
}

// Calibrate fits a meter's line to known currents, prints how well it fits, and
// stores it where the meter will find it. Its questions and its result go to w.
// If ctx ends, nothing is stored; a read of o.Answers is not interrupted.
func Calibrate(ctx context.Context, w io.Writer, o CalibrateOptions) error {
	o.out = w
	currents, err := o.currents()
	if err != nil {
		return err
	}
	var target meter.Info
	if o.Meter != "" {
		if target, err = o.target(); err != nil {
			return err
		}
	}
	path := cmp.Or(o.File, target.CalibrationFile)
	var stored calibration.Calibration
	if o.Check {
		if stored, err = calibration.Load(path); errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("there is no calibration to check in %s; calibrate without --check first", path)
		} else if err != nil {
			return err
		}
	} else if _, err := caller.Lstat(path); err == nil && !o.Force {
		return fmt.Errorf("%s already holds a calibration; pass --force to replace it, or --check to test it", path)
	}

	points, err := o.readPoints(ctx, currents, &target)
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return err
	}
	if o.Check {
		return o.check(stored, points)
	}
	result, err := calibration.Fit(points, target.DataSheet, o.Accuracy)
	if err != nil {
		return err
	}
	result.Meter, result.Made = o.Meter, time.Now().UTC().Truncate(time.Second)
	if err := printCalibration(o.out, result); err != nil {
		return err
	}
	return o.store(result.Calibration, target, path)
}

func (o CalibrateOptions) readPoints(
	ctx context.Context, currents []knownCurrent, target *meter.Info,
) (points []calibration.Point, err error) {
	var live []float64
	for _, c := range currents {
		if c.file == "" {
			live = append(live, c.amps)
			continue
		}
		p, err := o.readPoint(c)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.file, err)
		}
		points = append(points, p)
	}
	if len(live) == 0 && len(points) > 0 {
		return points, nil
	}
	measured, err := o.measureLive(ctx, live, target)
	return append(points, measured...), err
}

func (o CalibrateOptions) readPoint(c knownCurrent) (calibration.Point, error) {
	file, err := caller.Open(c.file)
	if err != nil {
		return calibration.Point{}, errors.Unwrap(err)
	}
	defer func() { _ = file.Close() }() // It is only read.
	readings, skipped, err := powerfile.Readings(file, o.Column, map[string]byte{"point": '.', "comma": ','}[o.Decimal])
	if err != nil {
		return calibration.Point{}, err
	}
	if skipped.Count > 0 {
		printAdvice(o.out, fmt.Sprintf("Warning: %s: left out %v", c.file, skipped))
	}
	return calibration.NewPoint(c.amps, readings)
}

// check fails if a point reads further off than the stated errors explain.
func (o CalibrateOptions) check(c calibration.Calibration, points []calibration.Point) error {
	if len(points) == 0 {
		return errors.New("no current was measured, so nothing was checked")
	}
	if err := printResiduals(o.out, c, points); err != nil {
		return err
	}
	var misses []string
	for _, p := range points {
		if off, allowed := c.Residual(p), c.Allowed(p, o.Accuracy); math.Abs(off) > allowed {
			misses = append(misses, fmt.Sprintf("at %s it reads %+.1f mA off, where its errors allow %.1f mA",
				calibration.Milliamps(p.Amps), 1e3*off, 1e3*allowed))
		}
	}
	if misses != nil {
		return fmt.Errorf("the calibration does not hold: %s. "+
			"Calibrate again with --force, across the board's own range", strings.Join(misses, "; "))
	}
	fmt.Fprintln(o.out, "\nThe calibration holds: every current reads within its stated errors.")
	return nil
}

// store saves the calibration, unless it cannot be this meter's.
func (o CalibrateOptions) store(c calibration.Calibration, target meter.Info, path string) error {
	switch ratio := c.Scale.Gain / target.DataSheet.Gain; {
	case target.DataSheet.Gain == 0:
	case math.Abs(ratio) > 4 || math.Abs(ratio) < 0.25:
		return fmt.Errorf("the gain is %.3g times the data sheet's, so nothing was stored; "+
			"readings must be raw, as the meter gives them: a chip's counts, not volts or amperes", ratio)
	case math.Abs(math.Abs(ratio)-1) > 0.15:
		printAdvice(o.out, fmt.Sprintf("Warning: the gain is %.2f times the data sheet's; "+
			"check that the meter's settings name the right sensor or shunt.", ratio))
	}
	if path == "" {
		printAdvice(o.out, "Nothing was stored: name the meter with --meter, or a file with --file.")
		return nil
	}
	if err := c.Save(path); err != nil {
		return err
	}
	fmt.Fprintf(o.out, "Stored in %s\n", plaintext.Terminal(path))
	if path == target.CalibrationFile {
		fmt.Fprintln(o.out, "Every run with this meter now uses it.")
	} else {
		fmt.Fprintf(o.out, "To use it, add calibration=%s to the meter's settings.\n", plaintext.Terminal(path))
	}
	return nil
}
