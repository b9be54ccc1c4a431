package meter

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"leadfoot/internal/calibration"
	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
)

func TestBadSpecsSayWhatToWrite(t *testing.T) {
	for spec, want := range map[string]string{
		"":                                          "choose from ads1015, ads1115, command",
		"ads1115":                                   "volts is missing",
		"ads1115:volts=5":                           "sensor is missing",
		"ads1115:sensor=acs714,volts=5,1":           "decimals with a point",
		"ads1115:sensor=acs714,volt=5":              `no setting "volt"; it takes addr, bus`,
		"ads1115:sensor=acs714,volts=nan":           "volts=nan: want a number",
		"ads1115:sensor=acs714,volts=5,addr=48":     "an address from 0x48 to 0x4b",
		"ads1115:sensor=acs714,supply=a1":           "divider is missing",
		"ads1115:sensor=acs714,supply=a0,divider=2": "not the sensor's",
		"ads1115:sensor=acs714,supply=a1,divider=2,ready=4":        "leave ready out",
		"ads1115:sensor=acs712,volts=5,vcc=3.3":                    "vcc=3.3: want a number from 4.5 to 5.5 V",
		"ads1115:sensor=acs723-10au,volts=5,channel=a0-a1":         "write channel=a0,reference=a1,divider=2",
		"iio:sensor=acs724-05au,volts=5,channel=voltage0-voltage1": "does not rest at half",
		"ina226":                      "shunt is missing",
		"ina226:shunt=10":             "shunt=10: want",
		"ina260:bus=1,bus=2":          "bus is set twice",
		"serial:columns=us+amps":      "volts is missing",
		"serial:columns=us+volts":     "want one of current",
		"serial:columns=us+amperes":   `none is called "amperes"`,
		"serial:columns=volts+counts": "step is missing",
		"iio:channel=../../x":         "a channel such as voltage1",
		"powercap:period=10":          "a time with its unit",
	} {
		if _, err := Inspect(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", spec, err, want)
		}
	}
}

func TestSpecsScaleTheirReadings(t *testing.T) {
	for spec, s := range map[string]recording.Sample{
		"ads1115:sensor=acs714,volts=5":                             {Raw: 21480},
		" ADS1015: sensor = ACS712-20, Volts=5V, vcc=4.8":           {Raw: 19968},
		"ads1115:sensor=acs714,volts=5,channel=a0-a1":               {Raw: 1480},
		"ads1115:sensor=acs714,supply=a2,divider=4":                 {Raw: 21480, Aux: 10000},
		"ads1115:sensor=acs714,volts=5,reference=a1,divider=2":      {Raw: 19332, Aux: 18000}, // The sensor has 4.5 V.
		"ads1115:sensor=acs723-10au,volts=5,reference=a1,divider=2": {Raw: 6480, Aux: 18000},
		"ina226:shunt=10mohm,volts=5":                               {Raw: 4000},
		"serial:columns=us+counts,step=1mV,sensor=acs723,volts=5":   {Raw: 2900e6},
	} {
		p, err := parseConfig(spec)
		if err != nil {
			t.Fatal(err)
		}
		if about := p.describe(recording.Meter{Scale: p.scale}); math.Abs(about.Watts(s)-5) > 1e-9 {
			t.Errorf("%s: %v W, want 5", spec, about.Watts(s))
		}
	}
}

func TestDeadSecondChannelGivesNoSamples(t *testing.T) {
	for spec, code := range map[string]string{"supply=a1": "meter_no_supply",
		"volts=5,reference=a1": "meter_reference"} {
		p, err := parseConfig("ads1115:sensor=acs714,divider=2," + spec)
		if err != nil {
			t.Fatal(err)
		}
		var got events
		f := feed{about: p.describe(recording.Meter{Scale: p.scale}), sink: &got}
		f.Sample(recording.Sample{End: 2, Window: 1, Raw: 21480, Aux: 3})
		if f.flush(); got.samples != nil || !slices.Equal(got.codes(), []string{code}) {
			t.Errorf("%s: %+v", spec, got)
		}
	}
}

func TestMissingDevicesSayWhatToDo(t *testing.T) {
	root := t.TempDir()
	t.Setenv("LEADFOOT_CONFIG_DIR", root)
	client := filepath.Join(root, "sys/bus/i2c/devices/987654-0040")
	if err := os.MkdirAll(client, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("../../drivers/ina2xx", client+"/driver"); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(root+"/log", []byte("1,5,1\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	for spec, want := range map[string]string{
		"ina260:bus=987654":                         "the kernel's ina2xx driver owns address 0x40",
		"ads1115:bus=987654,sensor=acs714,volts=5":  "there is no /dev/i2c-987654",
		"powersensor3:dev=" + root + "/ttyACM9":     "there is no " + root,
		"serial:dev=" + root + "/log":               "is not a serial line",
		"ina260:calibration=" + root + "/log":       "is not a calibration",
		"ina260:calibration=" + root + "/none.json": "no such file",
		"pmic":           "needs a Raspberry Pi 5",
		"powercap":       "load its driver",
		"hwmon":          "load the chip's driver",
		"iio:shunt=0.01": "load its driver",
	} {
		if _, err := Open(spec, Options{Root: root}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", spec, err, want)
		}
	}
}

func FuzzInspect(f *testing.F) {
	for kind := range kinds {
		f.Add(kind + ":sensor=acs714,volts=5,shunt=1,channel=a0")
	}
	f.Fuzz(func(t *testing.T, spec string) {
		if p, err := parseConfig(spec); err == nil && p.open == nil {
			t.Fatal("a sound spec has no way to be opened")
		}
	})
}

// described is a device that has only a scale.
type described struct {
	device.Device
	scale recording.Line
}

func (d described) Describe() recording.Meter { return recording.Meter{Scale: d.scale} }
func (described) Close() error                { return nil }

func TestCalibrationOfAnotherMeterIsRefused(t *testing.T) {
	const hall, shunt = "ads1115:sensor=acs714,volts=5", "ina226:shunt=0.01,volts=5"
	path := filepath.Join(t.TempDir(), "c.json")
	for _, c := range []struct{ madeFor, usedOn, want string }{
		{hall, hall + ",bus=7,lag=1ms", ""},
		{"serial:dev=/dev/ttyACM1", "serial:volts=5", ""},
		{hall, hall + ",channel=a1", "another meter"},
		{hall, "serial:volts=5", "another meter"},
		{"ina226:shunt=0.1", shunt, "another meter"},
		{"", hall, ""},
		{"", hall + ",channel=a0-a1", "does not fit"},
		{"", shunt, "does not fit"},
		{"", "serial:volts=5", "does not fit"},
	} {
		if err := (calibration.Calibration{Meter: c.madeFor, Scale: recording.Line{Gain: 0.00067,
			Offset: -13.3}}).Save(path); err != nil {
			t.Fatal(err)
		}
		p, err := parseConfig(c.usedOn + ",calibration=" + path)
		if err != nil {
			t.Fatal(err)
		}
		p.open = func(string) (device.Device, error) { return described{scale: p.scale}, nil }
		if _, about, err := p.connect(Options{}); about.Calibrated != (c.want == "") ||
			err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
