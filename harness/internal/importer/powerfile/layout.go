package powerfile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"leadfoot/internal/warning"
)

// learnLayout finds the rows to read and the columns to use, from the first lines. It returns a windower for
// those rows, and the time of the first.
func (f *file) learnLayout(name string, separators []separator) (*windower, int64, error) {
	ch, err := f.chooseRows(separators)
	if err != nil {
		return nil, 0, err
	}
	if x0 := f.table.setting("X0"); x0 != nil {
		f.firstX0 = looseNumber(x0[1])
	}
	f.labview = f.table.isLabVIEW()
	if len(f.table.rows) < 2 {
		return nil, 0, errTooShort
	}
	series, err := f.chooseTimebase(ch)
	if err != nil {
		return nil, 0, err
	}
	spacing, err := measureSpacing(series.times)
	if err != nil {
		return nil, 0, err
	}
	w := &windower{spacing: spacing}
	return w, series.times[0], f.chooseReadings(ch, name, series.times, w)
}

// chooseRows narrows the source to the lines and the channel that the user chose, oldest row first.
func (f *file) chooseRows(separators []separator) (ch *chooser, err error) {
	o := f.opts
	relearn := func(s *source) error {
		f.source = s
		if f.table, err = findTable(s, separators, o.DecimalMark); err == nil {
			ch = newChooser(f.table, o)
		}
		return err
	}
	oldestFirst := func() error {
		if all, _ := ch.timeSeries(); !slices.ContainsFunc(all, timeSeries.isNewestFirst) {
			return nil
		}
		reversed, err := f.source.reversed(f.table)
		if err != nil {
			return err
		}
		f.Columns = append(f.Columns, "rows: the newest is first, so they were read from the end")
		return relearn(reversed)
	}
	if err := relearn(f.source); err != nil {
		return nil, err
	}
	if o.FromLine != 0 || o.ToLine != 0 {
		if err := relearn(f.source.between(f.table, o.FromLine, o.ToLine)); err != nil {
			return nil, fmt.Errorf("--lines: %w", err)
		}
	}
	for _, choice := range o.Channels {
		if choice == allChannels {
			continue
		}
		// Turns are counted in the order of time, as the message that offers them does.
		if strings.HasPrefix(choice, "turn=") {
			if err := oldestFirst(); err != nil {
				return nil, err
			}
		}
		whole := ch
		if relearn(f.source.where(f.table, ch.inChannel(choice, &f.channelsDoubt))) != nil {
			_, question := whole.findChannels()
			return nil, errors.Join(fmt.Errorf("--channel %q names none of the rows", choice), question)
		}
		f.Columns = append(f.Columns, "channel: "+choice)
	}
	if !slices.Contains(o.Channels, allChannels) {
		if f.channelColumns, err = ch.findChannels(); err != nil {
			return nil, err
		}
	}
	err = oldestFirst()
	return ch, err
}

func (s timeSeries) isNewestFirst() bool {
	rises, falls := risesAndFalls(s.times)
	return s.hasClock && falls > 10*rises && falls > 1
}

func (f *file) chooseReadings(ch *chooser, name string, times []int64, w *windower) (err error) {
	o := f.opts
	isFreeChoice := o.sources() == 0 && o.Voltage == Column{}
	isPMT := isFreeChoice && o.Volts == 0 && ch.labelPMT()
	if f.reading, f.supply, err = ch.pickReadings(name); err != nil {
		return err
	}
	if !slices.Contains(o.Channels, allChannels) {
		if err := f.checkTurns(ch.values(f.reading), times, w.grouped); err != nil {
			return err
		}
	}
	if isPMT {
		f.warn(warning.ColumnAssumed, fmt.Sprintf("the file is laid out as a PMT dump, so %v was read as power in W; "+
			"--power-column overrides that", f.reading))
	}
	switch {
	case f.reading.of == energy && o.Hold == HoldAfter:
		return fmt.Errorf("%v holds energy, which is always of the time before its row; leave out --hold", f.reading)
	case f.reading.of == energy:
		return f.startEnergy(w)
	case o.Volts != 0 && f.reading.of != power:
		f.checkVolts(ch)
	case isFreeChoice && (f.reading.of != power || !slices.Contains(wordsOf(f.reading.name), "total")):
		return ch.checkRivals(f.reading, f.supply, w.period/1e9)
	}
	return nil
}

// numbersAColumn reports whether the user named a column by its number.
func (o Options) numbersAColumn() bool {
	all := []Column{o.Time, o.Power, o.Current, o.Voltage, o.Sensor, o.Energy}
	return slices.ContainsFunc(all, func(c Column) bool {
		_, err := strconv.Atoi(strings.TrimSpace(c.Name))
		return err == nil
	})
}
