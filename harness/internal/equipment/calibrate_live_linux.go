package equipment

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"leadfoot/internal/calibration"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/warning"
	"leadfoot/recording"
	"leadfoot/sampler/meter"
)

const bypassGuide = `A board cannot zero the sensor that powers it, so take its current round the
sensor. The board may stay on if you keep to this order:

    supply + ──┬── IP+ [sensor] IP- ──╳──┬── board +
               └──────── bypass ─────────┘

  1. Fit the bypass: a wire from the supply's + to the board's +.
  2. Then open the wire at ╳. A bypass alone is not enough, since the sensor has
     less resistance than the wire and would keep most of the current.
  3. Leave the sensor's own supply on, and do not move it: magnets affect it.

For a known current, connect a power resistor and a multimeter in a row from IP-
to ground. Two or three currents across the board's own range are best.
`

// resistorAdvice names a resistor that does not overheat on a rail of so many volts.
func resistorAdvice(volts float64) string {
	ohms := 10.0
	if volts > 6 {
		ohms = 47
	}
	heat := volts * volts / ohms
	rating := 5 * math.Ceil(1.5*heat/5)
	return fmt.Sprintf("At %.3g V, %g Ω draws %.0f mA and makes %.1f W of heat: use one rated %g W or more.\n\n",
		volts, ohms, 1e3*volts/ohms, heat, rating)
}

// A calibrationDialogue asks the user for currents, and measures them.
type calibrationDialogue struct {
	CalibrateOptions
	answers *bufio.Scanner
	target  *meter.Info
	points  []calibration.Point
}

// measureLive measures the given currents, or those that the user types.
func (o CalibrateOptions) measureLive(
	ctx context.Context, currents []float64, target *meter.Info,
) ([]calibration.Point, error) {
	d := &calibrationDialogue{CalibrateOptions: o, answers: bufio.NewScanner(o.Answers), target: target}
	// Find out whether the meter opens before the user rewires anything.
	m, err := d.open()
	if err != nil {
		return nil, err
	}
	target.DataSheet = m.Description().Scale
	target.DataSheet.Gain *= target.RawPerReading
	if err := m.Stop(); err != nil {
		return nil, err
	}
	// A meter that measures the voltage may see none while it is being wired.
	volts := m.Description().Volts
	if volts < 1 {
		volts = 5
	}
	fmt.Fprint(o.out, bypassGuide, resistorAdvice(volts))
	if len(currents) == 0 {
		d.askForCurrents(ctx)
	}
	for _, amps := range currents {
		if err := d.askToSet(ctx, amps); err != nil {
			return nil, err
		}
	}
	fmt.Fprint(o.out, "\nTo put the sensor back, remove the resistor, close ╳, and then remove the bypass.\n\n")
	return d.points, nil
}

func (d *calibrationDialogue) open() (*meter.Meter, error) {
	return meter.Open(d.Meter, meter.Options{Root: d.Root, Uncalibrated: true})
}

func (d *calibrationDialogue) ask(prompt string) (answer string, ok bool) {
	fmt.Fprint(d.out, prompt)
	if ok = d.answers.Scan(); !ok {
		fmt.Fprintln(d.out)
	}
	return strings.TrimSpace(d.answers.Text()), ok
}

// askForCurrents goes on until an empty answer. A mistake loses only that one point.
func (d *calibrationDialogue) askForCurrents(ctx context.Context) {
	for ctx.Err() == nil {
		answer, _ := d.ask("Current through the sensor now (such as 0 or 500mA; Enter to finish): ")
		if answer == "" {
			return
		}
		amps, err := parseCurrent(answer)
		if err == nil {
			err = d.measure(ctx, amps)
		}
		if err != nil {
			printAdvice(d.out, "Not taken: "+err.Error())
		}
	}
}

func (d *calibrationDialogue) askToSet(ctx context.Context, amps float64) error {
	failure := errors.New("there was no answer, so nothing was stored")
	for {
		if _, ok := d.ask(fmt.Sprintf("Put %s through the sensor, and press Enter: ",
			calibration.Milliamps(amps))); !ok {
			return failure
		}
		if failure = d.measure(ctx, amps); failure == nil || ctx.Err() != nil {
			return failure
		}
		printAdvice(d.out, "Not taken: "+failure.Error())
	}
}

// wrongReadings lists the warnings that spoil a point. Others mean only that readings are missing or late.
var wrongReadings = []warning.Code{
	warning.MeterClipped, warning.MeterReversed, warning.MeterUnplugged,
	warning.MeterNoSupply, warning.MeterReference, warning.MeterError,
}

func (d *calibrationDialogue) measure(ctx context.Context, amps float64) error {
	m, err := d.open()
	if err != nil {
		return err
	}
	about := m.Description()
	var readings []float64
	var warnings []recording.Warning
	m.Start(recording.SinkFunc(func(e recording.Event) {
		switch e := e.(type) {
		case recording.Samples:
			for _, s := range e {
				reading := float64(s.Raw) / d.target.RawPerReading
				if about.ReferenceScale != nil {
					reading /= about.ReferenceScale.At(float64(s.Aux))
				}
				readings = append(readings, reading)
			}
		case recording.Warning:
			warnings = append(warnings, e)
		}
	}))
	mono.Sleep(ctx, d.Duration)
	if err := cmp.Or(m.Stop(), context.Cause(ctx)); err != nil {
		return err
	}
	for _, w := range warnings {
		if slices.Contains(wrongReadings, warning.Code(w.Code)) {
			return errors.New(w.Message)
		}
	}
	p, err := calibration.NewPoint(amps, readings)
	if err == nil {
		d.points = append(d.points, p)
		fmt.Fprintf(d.out, "  %d readings; uncalibrated, they say %.1f mA\n", p.Count,
			1e3*d.target.DataSheet.At(p.Mean))
	}
	return err
}
