package powerfile

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"
)

// pickReadings returns the column that power comes from, and the supply's
// voltage if that is needed and the file has it.
func (ch *chooser) pickReadings(fileName string) (reading, supply *column, err error) {
	ch.labelLoneColumn(fileName)
	if reading, err = ch.pickReading(); err != nil {
		return nil, nil, err
	}
	if reading == nil {
		return nil, nil, fmt.Errorf("no column is known to hold power, current or energy; "+
			"name one with --power-column, --current-column or --energy-column, "+
			"or for a current sensor's output pass --sensor and --sensor-column. The columns are %s", ch.describeAll())
	}
	if reading.of == power || reading.of == energy || ch.opts.Volts != 0 {
		return reading, nil, nil
	}
	if supply, err = ch.pick(voltage, ch.opts.Voltage, ch.voltagesOf(reading)); supply == nil && err == nil {
		err = fmt.Errorf("%v gives current, and no column gives the voltage: pass --volts, such as --volts 5.1, "+
			"or --voltage-column", reading)
	}
	return reading, supply, err
}

// voltagesOf lists the columns that could be the voltage of a current. That of VDD_CORE_A is VDD_CORE_V.
func (ch *chooser) voltagesOf(c *column) []int {
	all := ch.holding(voltage)
	name, _, _ := strings.Cut(c.name, " ")
	rail, isRail := strings.CutSuffix(name, "_A")
	for _, i := range all {
		if other, _, _ := strings.Cut(ch.heading(i), " "); isRail && other == rail+"_V" {
			return []int{i}
		}
	}
	// A PMIC's rail does not run at the voltage of another.
	if isRail && strings.Contains(rail, "_") && rail == strings.ToUpper(rail) && quantityIn(wordsOf(rail)) == "" {
		return nil
	}
	return all
}

// labelLoneColumn takes a lone column without a telling name to be what the flags say, or else what the file's name
// says, as in Otii's "Main current - Arc.csv".
func (ch *chooser) labelLoneColumn(fileName string) {
	unused := ch.unused()
	if len(unused) != 1 || ch.labels[unused[0]].of != "" {
		return
	}
	stem, _, _ := strings.Cut(filepath.Base(fileName), ".")
	switch l, o := &ch.labels[unused[0]], ch.opts; {
	case o.Power.Unit != "":
		*l = label{of: power}
	case o.Current.Unit != "":
		*l = label{of: current}
	case o.Energy.Unit != "":
		*l = label{of: energy}
	case strings.EqualFold(ch.heading(unused[0]), "value") && strings.Contains(stem, " "):
		l.of = quantityIn(wordsOf(stem))
	}
}

// pickReading takes what the flags ask for, and otherwise power, current or energy, in that order.
func (ch *chooser) pickReading() (*column, error) {
	o, none := ch.opts, Column{}
	has := func(q quantity) bool { return len(ch.holding(q)) > 0 }
	if i, err := ch.named(o.Power.Name, power); o.Power.Name != "" && o.Power.Unit == "" && err == nil &&
		ch.labels[i].unit.of == energy {
		o.Energy = o.Power
	}
	switch {
	case o.Curve != nil:
		return ch.pickSensor()
	case o.Energy != none || o.EnergyKind != "":
		return ch.pick(energy, o.Energy, ch.holding(energy))
	case o.Power != none:
		return ch.pick(power, o.Power, ch.holding(power))
	case o.Current != none || o.Voltage != none || has(current) && (o.Volts != 0 || !has(power)):
		return ch.pick(current, o.Current, ch.holding(current))
	case has(power):
		return ch.pick(power, none, ch.holding(power))
	}
	return ch.pick(energy, none, ch.holding(energy))
}

func (ch *chooser) pickSensor() (*column, error) {
	candidates := ch.holding(voltage)
	if len(candidates) == 0 {
		candidates = ch.unused()
	}
	if supply, err := ch.named(ch.opts.Voltage.Name, voltage); ch.opts.Voltage.Name != "" && err == nil {
		candidates = slices.DeleteFunc(candidates, func(i int) bool { return i == supply })
	}
	return ch.pick(sensor, ch.opts.Sensor, candidates)
}

// checkRivals asks the user to choose if the file's power, its current and voltage, and its energy tell different
// stories: they are then of different things. period is the time between rows, in seconds.
func (ch *chooser) checkRivals(reading, supply *column, period float64) error {
	if len(ch.holding(energy))+len(ch.holding(current)) == 0 {
		return nil
	}
	volts := ch.opts.Volts
	if supply != nil {
		volts = ch.mean(supply.index, period)
	} else if all := ch.holding(voltage); len(all) == 1 && volts == 0 {
		volts = ch.mean(all[0], period)
	}
	watts := func(i int) float64 {
		if ch.labels[i].of == current {
			return volts * ch.mean(i, period)
		}
		return ch.mean(i, period)
	}
	rivals := ch.holding(energy)
	// Mains voltage times current is more than the power. Several currents are those of its parts.
	if currents := ch.holding(current); len(currents) == 1 && volts < likelyVolts.high {
		rivals = append(rivals, currents[0])
	}
	own := watts(reading.index)
	var question error
	for _, i := range rivals {
		other := watts(i)
		if own == 0 || other == 0 {
			continue
		}
		if math.Abs(math.Log(other/own)) < math.Log(1.25) {
			return nil
		}
		question = errors.Join(question, fmt.Errorf("column %s gives %.4g W (--%s-column %d)",
			ch.describe([]int{i}), other, ch.labels[i].of, i+1))
	}
	if question != nil {
		return fmt.Errorf("several columns could give the power, and they disagree; choose one:\n"+
			"%v gives %.4g W (--%s-column %d)\n%w", reading, own, reading.of, reading.index+1, question)
	}
	return nil
}

// mean returns the size of a column's first values in watts, amperes or volts, or zero if that is not known.
func (ch *chooser) mean(i int, period float64) float64 {
	c, err := ch.column(i, ch.labels[i].of, Column{})
	if err != nil || c.unit.of == "" {
		return 0
	}
	var values []float64
	for _, row := range ch.rows {
		if d, ok := c.read(row); ok && !isCode(d) {
			values = append(values, d.float())
		}
	}
	if c.of == energy {
		if kind, sign := energyKind(values); kind != "" {
			return meanPerRow(values, kind, sign) * c.unit.size() / period
		}
	}
	if c.of == energy || len(values) == 0 {
		return 0
	}
	return math.Abs(stat.Mean(values, nil)) * c.unit.size()
}
