// Package powerfile reads the tables that power meters and their loggers save.
// It learns the layout from a file's first lines, then streams the rest.
package powerfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"leadfoot/harness/internal/importer/stamp"
	"leadfoot/internal/text/textfile"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

const (
	maxLine    = 1 << 20
	maxColumns = 4096
)

var errTooShort = errors.New("the file has fewer than two rows, so it spans no time")

// Origin is the time of a file's first sample. It leaves room for a program
// that started years before the meter.
const Origin recording.Time = 1e18

// A Column names a column and its unit. Either may be empty.
type Column struct {
	// Name is a heading, or a number from 1.
	Name string
	// Unit takes the place of the heading's.
	Unit string
}

// Options settle what a file does not say, or says wrongly.
type Options struct {
	Time, Power, Current, Voltage, Sensor, Energy Column
	// EnergyKind is [Counter] or [PerRow], and Hold is [HoldBefore] or [HoldAfter]. Either may be empty.
	EnergyKind, Hold string
	// Channels chooses rows, each by a NAME that they hold or by COLUMN=NAME. "all" takes them as one series.
	Channels []string
	// FromLine and ToLine, unless zero, choose a part of the file.
	FromLine, ToLine int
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
	case o.sources() > 1, o.Voltage != none && (o.Power != none || o.Energy != none):
		return errors.New("power comes from a column of power, current or energy, or from a sensor: " +
			"pass the flags of one")
	case !slices.Contains([]string{"", Counter, PerRow}, o.EnergyKind):
		return errors.New("--energy is counter or row")
	case !slices.Contains([]string{"", HoldBefore, HoldAfter}, o.Hold):
		return errors.New("--hold is before or after")
	}
	return nil
}

// sources counts the ways to the power that the options name.
func (o Options) sources() (n int) {
	var none Column
	for _, named := range []bool{
		o.Power != none, o.Current != none, o.Curve != nil, o.Energy != none || o.EnergyKind != "",
	} {
		if named {
			n++
		}
	}
	return n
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
	// LongestGap is the longest time without a row.
	LongestGap time.Duration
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
	opts   Options
	lines  *textfile.Lines
	source *source
	table  *table
	// channelColumns name the one channel that the rows must be of.
	channelColumns []int
	// channelsDoubt refuses rows that may be of several channels. It waits for the end of the file, where all turns
	// have been seen, and the energy of a log of changes is known.
	channelsDoubt error
	timebase      timebase
	// wallClock is a column that places the rows, if another one spaces them.
	wallClock       *timeSeries
	reading, supply *column
	// energyKind is empty unless the reading is of energy. perSample then turns a sample into power, or else is 1.
	energyKind string
	perSample  float64
	counter    *counter
	labview    bool
	firstX0    float64
}

// Read writes a file's rows to sink as samples and gaps, the first at [Origin].
// Units are settled last, so after an error the samples mean nothing.
func Read(r io.Reader, name string, opts Options, sink recording.Sink) (*Summary, error) {
	if err := opts.Validate(); err != nil {
		return nil, err
	}
	f := &file{opts: opts, perSample: 1}
	var err error
	if f.source, f.lines, err = openSource(r); err != nil {
		return nil, err
	}
	separators := anySeparator
	if head, _ := f.source.head(); holdsRecords(head, opts.numbersAColumn()) {
		var stop func()
		f.source, stop = tabulate(f.source)
		defer stop()
		separators = []separator{'\t'}
	}
	w, firstTime, err := f.learnLayout(name, separators)
	if err != nil {
		return nil, cmp.Or(f.lines.Err(), err)
	}
	w.sink = sink
	rows := newRowReader(f, w)
	if err := rows.readAll(); err != nil {
		return nil, err
	}
	w.closeGroup(true)
	if err := f.summarise(rows, firstTime); err != nil {
		return nil, err
	}
	f.describeTiming(w)
	f.describeReadings()
	return &f.Summary, nil
}

// summarise checks what was read, and settles its units and its place in time.
func (f *file) summarise(rows *rowReader, firstTime int64) (err error) {
	w := rows.out
	if err := f.checkRows(rows); err != nil {
		return err
	}
	if f.Meter, f.MeanW, err = f.calibrate(w.totals); err != nil {
		return err
	}
	if f.wallClock != nil {
		stalled := f.timebase.column != nil && !w.grouped && 100*w.shared > w.rows
		err = f.checkWallClock(f.table.sep.split(string(rows.lastRow)), time.Duration(rows.lastTime-firstTime), stalled)
	}
	f.Rows, f.Length, f.EnergyJ = w.rows, w.covered+w.lost, f.MeanW*(w.covered+w.lost).Seconds()
	f.LongestGap = w.longestGap
	f.Began.Clock += time.Duration(int64(Origin) - w.shift - firstTime)
	if rows.firstLeftOut != nil {
		f.Lead = max(0, time.Duration(int64(Origin)-w.shift-*rows.firstLeftOut))
	}
	return cmp.Or(err, errors.Join(f.channelsDoubt, f.checkHold(w)))
}

func (f *file) describeTiming(w *windower) {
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
}

func (f *file) describeReadings() {
	how := map[string]string{
		Counter: ", a running total", PerRow: ", since the row before", HoldAfter: ", each held until the next row",
	}[cmp.Or(f.energyKind, f.opts.Hold)]
	f.Columns = append(f.Columns, f.reading.describe()+how)
	if f.supply != nil {
		f.Columns = append(f.Columns, f.supply.describe())
	} else if !f.Meter.ReadsPower {
		f.Columns = append(f.Columns, fmt.Sprintf("voltage: %g V throughout", f.opts.Volts))
	} else if f.opts.Volts != 0 {
		f.warn(warning.VoltsUnused, fmt.Sprintf("--volts was not used, since %v holds %s", f.reading, f.reading.of))
	}
}

// checkRows reports what was left out, and refuses a file that is mostly that.
func (f *file) checkRows(r *rowReader) error {
	w := r.out
	switch jump := f.checkJump(w); {
	case r.broken.Count > max(3, w.rows/10):
		return fmt.Errorf("%d rows have no readable value in %v (%v); check --%s-column and --decimal, "+
			"or take a part of the file with --lines", r.broken.Count, f.reading, r.broken, f.reading.of)
	case r.sentinels.Count > max(3, w.rows):
		return fmt.Errorf("most rows hold a number that is no reading (%v); check the meter, %v and --%s-unit",
			r.sentinels, f.reading, f.reading.of)
	case r.notes.Count > max(20, w.rows):
		return fmt.Errorf("%d lines are not rows like the first (%v); take a part of the file with --lines",
			r.notes.Count, r.notes)
	case w.rows < 2 || w.covered <= 0:
		return errTooShort
	case jump != nil:
		return jump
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
		message := fmt.Sprintf("the power file has gaps (%d, of %v in all); their energy is an estimate. "+
			"If each value held until the next row, pass --hold after",
			w.gaps, w.lost.Round(time.Microsecond))
		if f.timebase.hasClock {
			message += fmt.Sprintf(". If no row is missing, and the clock was set, pass --rate %.4g", 1e9/w.period)
		}
		f.warn(warning.PowerGaps, message)
	}
	if f.lines.Cut {
		f.warn(warning.PowerCut, fmt.Sprintf("the compressed power file ends early, and was read up to line %d",
			f.lines.Number))
	}
	return nil
}
