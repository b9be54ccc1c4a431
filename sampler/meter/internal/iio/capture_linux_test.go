package iio

import (
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"leadfoot/internal/linux/sysfs"
	"leadfoot/sampler/meter/internal/device"
)

const folder = "sys/bus/iio/devices/iio:device0"

// attributes are those of the kernel's ti-ads1015, less the other channels.
var attributes = map[string]string{
	"name": "ads1015", "current_timestamp_clock": "realtime", "trigger/current_trigger": "",
	"buffer/enable": "0", "buffer/length": "2", "../trigger0/name": "leadfoot-device0",
	"in_voltage0_scale": "1.000000", "in_voltage0_sampling_frequency": "1600",
	"scale_available": "3 2 1 0.5 0.25 0.125", "sampling_frequency_available": "128 250 490 920 1600 2400 3300",
	"scan_elements/in_voltage0_en": "0", "scan_elements/in_voltage0_index": "4",
	"scan_elements/in_voltage0_type": "le:s12/16>>4",
	"scan_elements/in_voltage1_en":   "1",
	"scan_elements/in_timestamp_en":  "0", "scan_elements/in_timestamp_index": "8",
	"scan_elements/in_timestamp_type": "le:s64/64>>0",
}

type scan struct {
	Code  int16
	_     [6]byte
	Stamp int64
}

func newTree(t *testing.T, scans ...scan) string {
	t.Helper()
	root := t.TempDir()
	data, err := binary.Append(nil, binary.LittleEndian, scans)
	if err != nil {
		t.Fatal(err)
	}
	files := map[string]string{"dev/iio:device0": string(data), "sys/kernel/config/iio/triggers/hrtimer/.keep": "",
		folder + "/../trigger0/sampling_frequency": "100"}
	for name, content := range attributes {
		files[filepath.Join(folder, name)] = content
	}
	for name, content := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func wantUntouched(t *testing.T, root string) {
	t.Helper()
	for name, want := range attributes {
		if got := sysfs.Root(root).Text(folder, name); got != want {
			t.Errorf("%s was left as %q, not %q", name, got, want)
		}
	}
	if sysfs.Root(root).Exists("sys/kernel/config/iio/triggers/hrtimer/leadfoot-device0") {
		t.Error("the timer was left")
	}
}

func TestCapture(t *testing.T) {
	// The second scan comes too soon to be a new conversion.
	root := newTree(t, scan{Code: 1300 << 4, Stamp: 1e9}, scan{Code: 1300 << 4, Stamp: 1e9 + 2e5},
		scan{Code: 2047 << 4, Stamp: 1e9 + 1e6}, scan{Stamp: 1.7e18})
	d, err := Open(root, Opts{Device: "ads1115", Channel: "voltage0", Span: 3.3}, &device.VirtualClock{At: 2e9})
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"current_timestamp_clock": "monotonic", "buffer/enable": "1", "in_voltage0_sampling_frequency": "3300",
		"scan_elements/in_voltage1_en": "0", "trigger/current_trigger": "leadfoot-device0",
	} {
		if got := sysfs.Root(root).Text(folder, name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	var got device.Capture
	if err := d.Poll(&got); err == nil || !strings.Contains(err.Error(), "monotonic") {
		t.Errorf("a wall-clock stamp gave %v", err)
	}
	if s := got.Samples; len(s) != 2 || math.Abs(d.Describe().Scale.At(float64(s[0].Raw))-2.6) > 1e-9 || s[0].Clipped ||
		!s[1].Clipped {
		t.Errorf("samples: %+v", s)
	}
	if err := d.Close(); err != nil {
		t.Error(err)
	}
	wantUntouched(t, root)
}

func TestOpenNamesWhatIsWrongAndLeavesNoTrace(t *testing.T) {
	root := newTree(t)
	for want, o := range map[string]Opts{
		"it has device=iio:device0 (ads1015)":  {Device: "ina226", Channel: "voltage0"},
		"it has timestamp, voltage0, voltage1": {Channel: "current3"},
	} {
		if _, err := Open(root, o, &device.VirtualClock{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		wantUntouched(t, root)
	}
}
