package boards_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"leadfoot/boards"
	"leadfoot/internal/boardfile"
	"leadfoot/recording"
)

func TestMain(m *testing.M) {
	// Keep the profiles of whoever runs the tests out of them.
	if err := os.Setenv("LEADFOOT_CONFIG_DIR", os.DevNull); err != nil {
		panic(err)
	}
	m.Run()
}

const (
	cpu     = "sys/devices/system/cpu/"
	policy0 = cpu + "cpufreq/policy0/"
)

type files map[string]string

func (f files) write(t *testing.T, root string) string {
	t.Helper()
	for name, text := range f {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func (f files) detect(t *testing.T) *boards.Board {
	t.Helper()
	b, err := boards.Detect(f.write(t, t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestDetectByCompatible(t *testing.T) {
	for compatible, want := range map[string]string{
		"raspberrypi,3-model-b brcm,bcm2837":               "pi3b",
		"raspberrypi,3-model-b-plus brcm,bcm2837":          "pi3bplus",
		"raspberrypi,model-zero-2-w brcm,bcm2837":          "pizero2w",
		"raspberrypi,4-model-b brcm,bcm2711":               "pi4",
		"raspberrypi,5-model-b brcm,bcm2712":               "pi5",
		"qcom,apq8016-sbc qcom,apq8016":                    "db410c",
		"arrow,apq8096-db820c qcom,apq8096-sbc":            "db820c",
		"thundercomm,db845c qcom,sdm845":                   "db845c",
		"qcom,apq8074-dragonboard qcom,apq8074":            "apq8074",
		"maker,carrier raspberrypi,4-model-b brcm,bcm2711": "pi4",
		"pine64,rockpro64 rockchip,rk3399":                 "",
	} {
		got := files{
			"proc/device-tree/compatible": strings.ReplaceAll(compatible, " ", "\x00") + "\x00",
			"proc/device-tree/model":      "A Board Rev 1.5\x00",
			"proc/sys/kernel/osrelease":   "6.6.0-test\n",
			cpu + "online":                "0-2,5\n",
		}.detect(t).Describe()
		if diff := cmp.Diff(recording.Board{Name: want, Model: "A Board Rev 1.5", Kernel: "6.6.0-test", Cores: 4},
			got); diff != "" {
			t.Errorf("%s:\n%s", compatible, diff)
		}
	}
}

func TestHasDeviceTree(t *testing.T) {
	if boards.HasDeviceTree(t.TempDir()) ||
		!boards.HasDeviceTree(files{"sys/firmware/devicetree/base/compatible": "a,b\x00"}.write(t, t.TempDir())) {
		t.Error("the answer does not follow the tree")
	}
}

func TestDomains(t *testing.T) {
	for name, tc := range map[string]struct {
		files files
		want  []recording.Domain
	}{
		"no cpufreq": {files{cpu + "cpu0/online": "1"}, nil},
		"unsorted tables, in order of number": {files{
			cpu + "cpufreq/policy10/related_cpus":                  "10 11\n",
			cpu + "cpufreq/policy10/scaling_available_frequencies": "900000 600000 900000 \n",
			cpu + "cpufreq/policy2/related_cpus":                   "2 3\n",
			cpu + "cpufreq/policy2/scaling_available_frequencies":  "300000 \n",
			cpu + "cpufreq/policy2/scaling_governor":               "schedutil\n",
			cpu + "cpufreq/ondemand/up_threshold":                  "50\n",
		}, []recording.Domain{{ID: 2, CPUs: []int{2, 3}, StepsKHz: []int{300000}, Governor: "schedutil"},
			{ID: 10, CPUs: []int{10, 11}, StepsKHz: []int{600000, 900000}}}},
		"boost": {files{
			policy0 + "scaling_available_frequencies": "600000\n", policy0 + "scaling_boost_frequencies": "700000\n",
			cpu + "cpufreq/boost": "1\n",
		}, []recording.Domain{{CPUs: []int{0}, StepsKHz: []int{600000, 700000}}}},
		"boost that the domain has switched off": {files{
			policy0 + "scaling_available_frequencies": "600000\n", policy0 + "scaling_boost_frequencies": "700000\n",
			cpu + "cpufreq/boost": "1\n", policy0 + "boost": "0\n",
		}, []recording.Domain{{CPUs: []int{0}, StepsKHz: []int{600000}}}},
		"only statistics": {files{
			policy0 + "affected_cpus": "0 1\n", policy0 + "stats/time_in_state": "800000 12\n400000 3\n",
		}, []recording.Domain{{CPUs: []int{0, 1}, StepsKHz: []int{400000, 800000}}}},
		"only a range": {files{
			policy0 + "cpuinfo_min_freq": "450000\n", policy0 + "cpuinfo_max_freq": "700000\n",
		}, []recording.Domain{{CPUs: []int{0}, StepsKHz: []int{450000, 500000, 600000, 700000}}}},
		"a kernel without policy folders": {files{
			cpu + "cpu0/cpufreq/related_cpus": "0 1\n", cpu + "cpu0/cpufreq/scaling_available_frequencies": "300000\n",
			cpu + "cpu1/cpufreq/related_cpus": "0 1\n", cpu + "cpu1/cpufreq/scaling_available_frequencies": "300000\n",
		}, []recording.Domain{{CPUs: []int{0, 1}, StepsKHz: []int{300000}}}},
	} {
		if diff := cmp.Diff(tc.want, tc.files.detect(t).Describe().Domains); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func wantError(t *testing.T, err error, words ...string) {
	t.Helper()
	for _, w := range words {
		if err == nil || !strings.Contains(err.Error(), w) {
			t.Errorf("got %v, want an error with %q", err, w)
		}
	}
}

func TestBadMachines(t *testing.T) {
	_, err := boards.Detect(filepath.Join(t.TempDir(), "absent"))
	wantError(t, err, "absent is not a folder")
	_, err = boards.Detect(files{policy0 + "scaling_available_frequencies": "fast"}.write(t, t.TempDir()))
	wantError(t, err, "scaling_available_frequencies", `"fast"`)
	_, err = boards.Lookup("pi9")
	wantError(t, err, `"pi9"`, "pi4, pi5")
}

func TestUsersProfiles(t *testing.T) {
	t.Setenv("LEADFOOT_CONFIG_DIR", files{
		"boards/rock.toml":   "\ufefftitle = \"Rock\"\r\ncompatible = [\"pine64,rockpro64\"]\r\nsupply_volts = 12\r\n",
		"boards/pi4.toml":    "title = \"Mine\"\n",
		"boards/._rock.toml": "\x00\x05",
	}.write(t, t.TempDir()))
	if b := (files{"proc/device-tree/compatible": "pine64,rockpro64\x00"}).detect(t); b.Describe().Name != "rock" ||
		b.Profile().SupplyVolts != 12 {
		t.Errorf("detected %+v", b)
	}
	if b, err := boards.Lookup("pi4"); err != nil || b.Describe().Model != "Mine" {
		t.Errorf("got %+v, %v", b, err)
	}
}

func TestBadProfiles(t *testing.T) {
	pi4, err := os.ReadFile("profiles/pi4.toml")
	if err != nil {
		t.Fatal(err)
	}
	change := func(from, to string) string { return strings.Replace(string(pi4), from, to, 1) }
	for text, want := range map[string]string{
		"title = \"a\"\nvolts = 5\n":           `line 2: unknown key "volts"`,
		"\nsupply_volts = \"five\"\n":          "line 2",
		"[model]\nrail = \"x\"\n":              "at least one [[model.cluster]]",
		change("value = 0.285", "value = 28"):  "collector_wait is 28",
		change("value = 5.1", "value = nan"):   "volts is NaN",
		change("[600_000,", "[600,"):           "give kHz, in rising order",
		change("[0, 1, 2, 3]", "[1, 2, 3]"):    "number them from 0",
		change("ghz = 0.4581", "ghz = -0.458"): "at 600000 kHz, core power",
	} {
		t.Setenv("LEADFOOT_CONFIG_DIR", files{"boards/mine.toml": text}.write(t, t.TempDir()))
		_, err := boards.Lookup("mine")
		wantError(t, err, "mine.toml", want)
	}
}

func TestEveryCoefficientHasItsProvenance(t *testing.T) {
	seen := 0
	var walk func(path string, v reflect.Value)
	walk = func(path string, v reflect.Value) {
		if p, ok := reflect.TypeAssert[boardfile.Provenance](v); ok {
			if seen++; (p.Source == "") == (p.Assumed == "") {
				t.Errorf("%s needs a source, or else a reason to assume it", path)
			}
			return
		}
		switch v.Kind() {
		case reflect.Struct:
			for field, value := range v.Fields() {
				walk(path+"."+field.Name, value)
			}
		case reflect.Slice:
			for _, value := range v.Seq2() {
				walk(path, value)
			}
		}
	}
	for _, name := range []string{"pi4", "db845c", "apq8074"} {
		walk(name, reflect.ValueOf(*model(t, name)))
	}
	if seen == 0 {
		t.Error("no coefficient was found")
	}
}

func TestHealth(t *testing.T) {
	const (
		thermal = "sys/class/thermal/"
		flags   = "sys/devices/platform/soc/soc:firmware/get_throttled"
		driver  = "sys/bus/platform/drivers/qcom-cpufreq-hw/uevent"
		irq     = "sys/kernel/irq/41/"
	)
	t.Setenv("LEADFOOT_CONFIG_DIR", files{"boards/warm.toml": "throttle_c = 80\n"}.write(t, t.TempDir()))
	board, err := boards.Lookup("warm")
	if err != nil {
		t.Fatal(err)
	}
	for name, tc := range map[string]struct {
		// The sensors are opened on files, and read after then has been written.
		files, then files
		want        recording.Health
	}{
		"the hottest CPU zone": {files: files{
			thermal + "thermal_zone0/type": "battery\n", thermal + "thermal_zone0/temp": "90000\n",
			thermal + "thermal_zone1/type": "cpu0-thermal\n", thermal + "thermal_zone1/temp": "41000\n",
			thermal + "thermal_zone2/type": "cpu1-thermal\n", thermal + "thermal_zone2/temp": "47500\n",
			thermal + "thermal_zone3/type": "cpu2-thermal\n", thermal + "thermal_zone3/temp": "",
		}, want: recording.Health{TemperatureC: new(47.5)}},
		"frost": {files: files{thermal + "thermal_zone0/temp": "-5000\n"},
			want: recording.Health{TemperatureC: new(-5.0)}},
		"a fan": {files: files{thermal + "cooling_device0/type": "pwm-fan\n",
			thermal + "cooling_device0/cur_state": "3\n"}},
		"the kernel's limit": {files: files{thermal + "cooling_device0/type": "cpufreq-cpu4\n",
			thermal + "cooling_device0/cur_state": "1\n"}, want: recording.Health{Throttled: true}},
		"the supply's alarm": {files: files{"sys/class/hwmon/hwmon1/name": "rpi_volt\n",
			"sys/class/hwmon/hwmon1/in0_lcrit_alarm": "1\n"}, want: recording.Health{UnderVoltage: true}},
		"flags that are up": {files: files{flags: "50005\n"}, want: recording.Health{Throttled: true,
			UnderVoltage: true}},
		"flags from before": {files: files{flags: "50000\n", "dev/vcio": ""}},
		"a dip between reads": {files: files{flags: "0\n"}, then: files{flags: "10000\n"},
			want: recording.Health{UnderVoltage: true}},
		"a limiter that tripped": {
			files: files{driver: "", irq + "actions": "dcvsh-irq-4\n", irq + "per_cpu_count": "0,7\n"},
			then:  files{irq + "per_cpu_count": "1,7\n"}, want: recording.Health{Throttled: true},
		},
		"a limiter that tripped before": {
			files: files{driver: "", irq + "actions": "dcvsh-irq-4\n", irq + "per_cpu_count": "0,7\n"},
		},
		"another interrupt": {
			files: files{driver: "", irq + "actions": "ttyMSM0\n", irq + "per_cpu_count": "0,7\n"},
			then:  files{irq + "per_cpu_count": "1,7\n"},
		},
		"hot, with no flags": {files: files{thermal + "thermal_zone0/temp": "81000\n"},
			want: recording.Health{TemperatureC: new(81.0), Throttled: true}},
		"hot, by raised limit": {
			files: files{thermal + "thermal_zone0/temp": "81000\n", flags: "0\n"},
			want:  recording.Health{TemperatureC: new(81.0)},
		},
	} {
		root := tc.files.write(t, t.TempDir())
		sensors := board.Sensors(root)
		tc.then.write(t, root)
		if diff := cmp.Diff(tc.want, sensors.Read()); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
		if err := sensors.Close(); err != nil {
			t.Error(err)
		}
	}
}
