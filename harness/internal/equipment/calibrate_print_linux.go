package equipment

import (
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"

	"github.com/mitchellh/go-wordwrap"

	"leadfoot/internal/calibration"
	"leadfoot/internal/text/plaintext"
)

func printResiduals(w io.Writer, c calibration.Calibration, points []calibration.Point) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "current\treadings\tmean\tnoise\treads\tresidual\t")
	for _, p := range points {
		note := ""
		if p.Bent {
			note = "  left out"
		} else if p.Strays > 0 {
			note = fmt.Sprintf("  without %d far off", p.Strays)
		}
		fmt.Fprintf(table, "%s\t%d\t%.6g\t%.1f mA\t%.1f mA\t%+.1f mA\t%s\n",
			calibration.Milliamps(p.Amps), p.Count, p.Mean,
			1e3*p.Noise*math.Abs(c.Scale.Gain), 1e3*c.Scale.At(p.Mean), 1e3*c.Residual(p), note)
	}
	return table.Flush()
}

func printCalibration(w io.Writer, r calibration.Result) error {
	if err := printResiduals(w, r.Calibration, r.Points); err != nil {
		return err
	}
	uncertainty := "from the data sheet"
	if r.GainError != 0 {
		uncertainty = fmt.Sprintf("± %.1f%%", 100*r.GainError)
	}
	fmt.Fprintf(w,
		"\ngain    %.6g mA for a reading of 1, %s\noffset  %.1f mA ± %.1f mA\nnoise   %.1f mA in one reading\n\n",
		1e3*r.Scale.Gain, uncertainty, 1e3*r.Scale.Offset, 1e3*r.OffsetErrorA, 1e3*r.NoiseA)
	for _, warning := range r.Warnings {
		printAdvice(w, "Warning: "+warning.Message+".")
	}
	return nil
}

// printAdvice writes a paragraph in lines that fit a terminal.
func printAdvice(w io.Writer, text string) {
	wrapped := wordwrap.WrapString(plaintext.Terminal(text), 77)
	fmt.Fprintln(w, strings.ReplaceAll(wrapped, "\n", "\n  "))
}
