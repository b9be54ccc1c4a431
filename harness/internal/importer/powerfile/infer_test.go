package powerfile

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestWholeNumberedTimes(t *testing.T) {
	for _, c := range []struct {
		third      string
		rows, step int
		seconds    bool
	}{{
		"fan", 90, 1, true,
	}, {"capacity", 3000, 1, true}, {"fan", 3000, 1, false}, {"fan", 40, 20, false}, {"capacity", 90, 100, false}} {
		r, err := read("runtime,power_w,"+c.third+"\n"+rows(c.rows,
			func(i int) string { return fmt.Sprint(i*c.step, ",3,80") }), "", Options{})
		if c.seconds && (err != nil || r.Meter.Period != time.Second || r.codes() != "unit_assumed") ||
			!c.seconds && (err == nil || !strings.Contains(err.Error(), "--time-unit")) {
			t.Errorf("%+v: %+v, %v", c, r.Summary, err)
		}
	}
}

func TestVoltsAgainstTheFile(t *testing.T) {
	for _, text := range []string{"t_ms;mA;U [V]\n0;600;5,00\n1;600;5,02\n", "t_ms,mA,voltage\n0,600,5000\n" +
		"1,600,5020\n"} {
		for volts, warns := range map[float64]string{12: "volts_differ", 3.3: "volts_differ", 5.1: ""} {
			if r, err := read(text, "", Options{Volts: volts}); err != nil || r.codes() != warns || r.Volts != volts {
				t.Errorf("%g V for %q: %+v, %v", volts, text, r.Summary, err)
			}
		}
	}
}
