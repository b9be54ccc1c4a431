package pmic

import (
	"math"
	"strings"
	"testing"
	"time"

	"leadfoot/sampler/meter/internal/device"
)

const sweep = `     3V3_SYS_A current(1)=0.10000000A
    VDD_CORE_A current(7)=2.00000000A
     3V3_SYS_V volt(9)=3.30000000V
    VDD_CORE_V volt(15)=0.86000000V
       EXT5V_V volt(24)=5.10000000V
`

type firmware struct {
	device.VirtualClock
	reply string
}

func (f *firmware) Ask(command string) (string, error) {
	if f.At = f.At.Add(23 * time.Millisecond); command != "pmic_read_adc" {
		return `error=1 error_msg="Command not registered"`, nil
	}
	return f.reply, nil
}

func (f *firmware) Close() error { return nil }

func TestRails(t *testing.T) {
	for rail, want := range map[string]float64{"": 2.05, "vdd_core": 1.72} {
		f := &firmware{reply: sweep}
		d, err := New(f, f, rail, 250*time.Millisecond)
		if err != nil {
			t.Fatal(err)
		}
		var got device.Capture
		err = device.Run(d, f, 1e9, &got)
		if about := d.Describe(); err != nil || len(got.Samples) != 4 || !about.TotalsOnly ||
			math.Abs(about.Watts(got.Samples[0])-want) > 1e-6 {
			t.Errorf("rail %q: %v, %v", rail, got.Samples, err)
		}
		for _, f.reply = range []string{sweep[:strings.Index(sweep, "86")], strings.ReplaceAll(sweep, "CORE", "CARE"),
			""} {
			if err := d.Poll(&got); err == nil {
				t.Errorf("rail %q: %q was taken for a reading", rail, f.reply)
			}
		}
	}
}

func TestOpenNamesWhatIsWrong(t *testing.T) {
	for reply, want := range map[string]string{sweep: "choose from 3V3_SYS, VDD_CORE",
		"error=1": "only a Raspberry Pi 5"} {
		f := &firmware{reply: reply}
		if _, err := New(f, f, "EXT5V", time.Second); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(sweep)
	f.Add("X_A =NaNA\nX_V =1V")
	f.Fuzz(func(t *testing.T, reply string) {
		watts, err := parse(reply)
		if (err == nil) == (len(watts) == 0) {
			t.Fatal(watts, err)
		}
		for rail, w := range watts {
			if !(math.Abs(w) < 1e4) {
				t.Fatalf("%q draws %v W", rail, w)
			}
		}
	})
}
