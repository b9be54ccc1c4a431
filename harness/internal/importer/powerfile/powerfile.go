// Package powerfile reads the tables that power meters and their loggers save.
// It learns the layout from a file's first lines, then streams the rest.
package powerfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"time"

	"leadfoot/harness/internal/importer/stamp"
	"leadfoot/internal/text/textfile"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

const (
	maxLine    = 1 << 20
	maxColumns = 4096
	headLines  = 50000
)

var errTooShort = errors.New("the file has fewer than two rows, so it spans no time")

// Origin is the time of a file's first sample. It leaves room for a program
// that started years before the meter.
const Origin recording.Time = 1e18

// A Column names a column and its unit. Either may be empty.
type Column struct {
	// Name is a heading, or a number from 1.
	Name string
	// Unit is never corrected.
	Unit string
}

// Options settle what a file does not say, or says wrongly.
type Options struct {
	Time, Power, Current, Voltage, Sensor Column
	// Rate, in rows a second, takes the place of a column of times.
	Rate float64
	// Volts takes the place of a column of voltages.
	Volts float64
	// Curve turns the Sensor column into amperes.
	Curve *recording.Line
	// CurveTakesVolts has the column converted to volts first. Otherwise Curve
	// takes the numbers as they stand, such as an ADC's counts.
	CurveTakesVolts bool
	// DecimalMark is '.', ',' or zero.
	DecimalMark byte
}

// Validate finds the options that contradict each other.
func (o Options) Validate() error {
	var none Column
	switch {
	case !(o.Volts >= 0 && o.Volts <= possibleVolts.high):
		return fmt.Errorf("--volts %g is not a supply's voltage in volts", o.Volts)
	case !(o.Rate >= 0):
		return fmt.Errorf("--rate %g is not a number of rows a second", o.Rate)
	case o.Volts != 0 && o.Voltage != none:
		return errors.New("--volts takes the place of a voltage column: pass one or the other")
	case o.Rate != 0 && o.Time != none:
		return errors.New("--rate takes the place of a time column: pass one or the other")
	case o.Curve == nil && o.Sensor != none:
		return errors.New("--sensor-column and --sensor-unit need --sensor")
	case o.Power != none && (o.Current != none || o.Voltage != none || o.Curve != nil),
		o.Current != none && o.Curve != nil:
		return errors.New("power comes from a power column, a current column or a sensor: pass the flags of one")
	}
	return nil
}

// A Summary is what was understood of a file.
type Summary struct {
	// Columns describes each column that was used.
	Columns []string
	// Meter has its scales and timing, and no names.
	Meter recording.Meter
	Rows  int
	// Length runs from the first sample to the last. MeanW leaves out the gaps in
	// it, and EnergyJ counts them at that mean.
	Length         time.Duration
	EnergyJ, MeanW float64
	// Lead is how long the file has rows without a reading before its first sample.
	Lead time.Duration
	// Volts is the mean of the supply, for a file of currents.
	Volts float64
	// Began is the wall-clock time of the first sample, if HasClock.
	Began    stamp.Stamp
	HasClock bool
	Warnings []recording.Warning
}

func (s *Summary) warn(code warning.Code, message string) {
	s.Warnings = append(s.Warnings, code.With(message))
}

// A file is a power file whose layout is known.
type file struct {
	Summary
	opts            Options
	lines           *textfile.Lines
	table           *table
	timebase        timebase
	reading, supply *column
	labview         bool
	firstX0         float64
}

// Read writes a file's rows to sink as samples and gaps, the first at [Origin].
// Units are settled last, so after an error the samples mean nothing.
func Read(r io.Reader, name string, opts Options, sink recording.Sink) (*Summary, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	f, err := open(r, name, opts)
	if err != nil {
		return nil, err
	}
	times := f.timebase.headTimes(f.table.rows)
	spacing, err := measureSpacing(times)
	if err != nil {
		return nil, err
	}
	w := &windower{spacing: spacing, sink: sink}
	rows := newRowReader(f, w)
	if err := rows.readAll(); err != nil {
		return nil, err
	}
	if w.open > 0 {
		w.closeGroup(true)
	}
	if err := f.checkRows(rows); err != nil {
		return nil, err
	}
	if f.Meter, f.MeanW, err = f.calibrate(w.totals); err != nil {
		return nil, err
	}
	f.Rows, f.Length, f.EnergyJ = w.rows, w.covered+w.lost, f.MeanW*(w.covered+w.lost).Seconds()
	f.Began.Clock += time.Duration(int64(Origin) - w.shift - times[0])
	if rows.firstLeftOut != nil {
		f.Lead = max(0, time.Duration(int64(Origin)-w.shift-*rows.firstLeftOut))
	}
	f.Meter.Period = max(1, w.covered/time.Duration(w.rows-1))
	if w.grouped {
		f.Meter.TimingError = time.Duration(float64(w.step) / math.Sqrt(12))
		if w.truncated {
			f.Meter.TimingError = f.Meter.Period
		}
		f.warn(warning.StampsShared, fmt.Sprintf("every %v, a group of rows has the same or nearly the same time; "+
			"they were spread evenly", time.Duration(w.step)))
	}
	c, period := f.timebase.column, f.Meter.Period
	unitMayBeWrong := c != nil && !c.certain && !f.HasClock && !f.timebase.wall
	if unitMayBeWrong && (period < 3*time.Microsecond || period > 3*time.Second) {
		f.warn(warning.RateUnusual, fmt.Sprintf("rows come every %v; if %v is not in %s, pass --time-unit",
			period, c, c.unit.symbol))
	}
	f.describe(f.reading)
	if f.supply != nil {
		f.describe(f.supply)
	} else if !f.Meter.ReadsPower {
		f.Columns = append(f.Columns, fmt.Sprintf("voltage: %g V throughout", opts.Volts))
	} else if opts.Volts != 0 {
		f.warn(warning.VoltsUnused, fmt.Sprintf("--volts was not used, since %v holds power", f.reading))
	}
	return &f.Summary, nil
}

func (f *file) describe(c *column) {
	f.Columns = append(f.Columns, fmt.Sprintf("%s: %v, %s", c.of, c, cmp.Or(c.unit.symbol, "as it stands")))
}

func open(r io.Reader, name string, opts Options) (*file, error) {
	lines, err := textfile.Open(r, maxLine)
	if err != nil {
		return nil, err
	}
	head, err := lines.Head(headLines)
	if err != nil {
		return nil, err
	}
	f := &file{opts: opts, lines: lines}
	if f.table, err = findTable(head); err != nil {
		return nil, err
	}
	if x0 := f.table.setting("X0"); x0 != nil {
		f.firstX0 = looseNumber(x0[1])
	}
	f.labview = f.table.isLabVIEW()
	ch := newChooser(f.table, opts)
	if err := f.chooseTimebase(ch); err != nil {
		return nil, err
	}
	var none Column
	noColumnNamed := opts.Power == none && opts.Current == none && opts.Voltage == none
	isPMT := noColumnNamed && opts.Volts == 0 && opts.Curve == nil && ch.labelPMT()
	if f.reading, f.supply, err = ch.pickReadings(name); err != nil {
		return nil, err
	}
	if isPMT {
		f.warn(warning.ColumnAssumed, fmt.Sprintf("the file is laid out as a PMT dump, so %v was read as power in W; "+
			"--power-column overrides that", f.reading))
	}
	if opts.Volts != 0 && f.reading.of != power {
		f.checkVolts(ch)
	}
	return f, nil
}

// checkRows reports what was left out, and refuses a file that is mostly that.
func (f *file) checkRows(r *rowReader) error {
	w := r.out
	switch {
	case r.broken.Count > max(3, w.rows/10):
		return fmt.Errorf("%d rows have no readable value in %v (%v); check the column and --decimal",
			r.broken.Count, f.reading, r.broken)
	case r.sentinels.Count > max(3, w.rows):
		return fmt.Errorf("most rows hold a number that is no reading (%v); check the meter, %v and --%s-unit",
			r.sentinels, f.reading, f.reading.of)
	case r.notes.Count > max(20, w.rows):
		return fmt.Errorf("%d lines are not rows like the first (%v); cut the file where its layout changes",
			r.notes.Count, r.notes)
	case w.rows < 2 || w.covered <= 0:
		return errTooShort
	case w.covered+w.lost > 10*365*stamp.Day || w.covered+w.lost < 0:
		return errors.New("the file spans more than ten years; check its times and --time-unit")
	}
	if r.broken.Count > 0 {
		f.warn(warning.RowsUnreadable, fmt.Sprintf("some rows of the power file have no readable value, "+
			"so the value of the next row was used: %d (%v)", r.broken.Count, r.broken))
	}
	if r.sentinels.Count > 0 {
		f.warn(warning.ReadingsInvalid, fmt.Sprintf("some rows of the power file hold an impossible value or a "+
			"meter's code for no reading, and were left out: %d (%v)", r.sentinels.Count, r.sentinels))
	}
	if r.spikes.Count > 0 {
		f.warn(warning.ReadingsDoubtful, fmt.Sprintf("the power file has readings far beyond those before them, "+
			"which were kept as spikes (%v); if they are a meter's code for no reading, delete those rows", r.spikes))
	}
	if r.notes.Count > 0 {
		f.warn(warning.LinesSkipped, fmt.Sprintf("some lines of the power file are not rows of numbers, "+
			"and were left out: %d (%v)", r.notes.Count, r.notes))
	}
	if w.disordered > 0 {
		f.warn(warning.RowsDisordered, fmt.Sprintf("some rows of the power file have a time a little before that of "+
			"the row above, and were kept in the file's order: %d", w.disordered))
	}
	if w.gaps > 0 {
		f.warn(warning.PowerGaps, fmt.Sprintf(
			"the power file has gaps (%d, of %v in all); their energy is an estimate",
			w.gaps, w.lost.Round(time.Microsecond)))
	}
	if f.lines.Cut {
		f.warn(warning.PowerCut, fmt.Sprintf("the compressed power file ends early, and was read up to line %d",
			f.lines.Number))
	}
	return nil
}
