//go:build rig

package rig

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// These tests check the rig itself, against the kernel's own drivers.

func wantChannel(t *testing.T, device, channel string, want, step float64) {
	t.Helper()
	raw, rawErr := strconv.ParseFloat(readSys(t, device, channel+"_raw"), 64)
	scale, scaleErr := strconv.ParseFloat(readSys(t, device, channel+"_scale"), 64)
	if err := errors.Join(rawErr, scaleErr); err != nil {
		t.Fatal(err)
	}
	if math.Abs(raw*scale-want) > step {
		t.Errorf("%s reads %v x %v, want %v", channel, raw, scale, want)
	}
}

func TestRigGuestADS1115(t *testing.T) {
	for input, volts := range []float64{1.25, 0.5, 3, 0.75} {
		setAIN(t, input, volts)
	}
	device := bindADS1115(t)
	for channel, mV := range map[string]float64{
		"in_voltage0": 1250, "in_voltage1": 500, "in_voltage2": 2048, "in_voltage3": 750,
		"in_voltage0-voltage1": 750, "in_voltage1-voltage3": -250,
	} {
		wantChannel(t, device, channel, mV, 0.0625)
	}
	writeSys(t, device+"/in_voltage2_scale", "0.125")
	wantChannel(t, device, "in_voltage2", 3000, 0.125)
}

func TestRigGuestTrigger(t *testing.T) {
	setAIN(t, 0, 1.25)
	newTrigger(t, "tick")
	device := bindADS1115(t)
	writeSys(t, device+"/trigger/current_trigger", "tick")
	writeSys(t, device+"/scan_elements/in_voltage0_en", "1")
	writeSys(t, device+"/buffer/length", "64")
	setSys(t, device+"/buffer/enable", "1")
	f, err := os.Open("/dev/" + filepath.Base(device))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = f.Close() }()
	var codes [8]int16
	if err := binary.Read(f, binary.LittleEndian, &codes); err != nil {
		t.Fatal(err)
	}
	for _, code := range codes {
		if code != 20000 {
			t.Fatalf("captured %v, want 20000 each", codes)
		}
	}
}

func TestRigGuestINA226(t *testing.T) {
	setINA(t, 0.005, 5.1)
	t.Run("iio", func(t *testing.T) {
		device := bindINA226(t)
		eventually(t, "a conversion", func() bool { return readSys(t, device, "in_power2_raw") != "0" })
		for channel, want := range map[string]float64{
			"in_voltage0": 5, "in_voltage1": 5100, "in_current3": 500, "in_power2": 2550,
		} {
			wantChannel(t, device, channel, want, 1e-6)
		}
	})
	t.Run("hwmon", func(t *testing.T) {
		device := bindINA226Hwmon(t)
		eventually(t, "a conversion", func() bool { return readSys(t, device, "power1_input") != "0" })
		for file, want := range map[string]string{
			"in0_input": "5", "in1_input": "5100", "curr1_input": "500", "power1_input": "2550000",
		} {
			if got := readSys(t, device, file); got != want {
				t.Errorf("%s reads %s, want %s", file, got, want)
			}
		}
	})
}

func TestRigGuestConversionTimeAndFaults(t *testing.T) {
	resetChips(t)
	setAIN(t, 0, 1)
	bus, err := os.OpenFile("/dev/i2c-1", os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = bus.Close() }()
	const i2cSlave = 0x0703
	if err := unix.IoctlSetInt(int(bus.Fd()), i2cSlave, adsAddress); err != nil {
		t.Fatal(err)
	}

	began := time.Now()
	if _, err := bus.Write([]byte{1, 0xC5, 0x03}); err != nil { // AIN0, once, at 8 a second.
		t.Fatal(err)
	}
	word := make([]byte, 2)
	eventually(t, "the conversion", func() bool {
		_, err := io.ReadFull(bus, word)
		return err == nil && word[0]&0x80 != 0
	})
	if took := time.Since(began); took < 124*time.Millisecond {
		t.Errorf("a conversion of 125 ms was ready after %v", took)
	}

	setChip(t, "fail_next", 1)
	for _, want := range []error{unix.EREMOTEIO, nil} {
		if _, err := bus.Read(word); !errors.Is(err, want) {
			t.Errorf("with one injected fault: %v, want %v", err, want)
		}
	}
	setChip(t, "ads_absent", 1)
	if _, err := bus.Read(word); !errors.Is(err, unix.ENXIO) {
		t.Errorf("unplugged: %v, want ENXIO", err)
	}
}

func TestRigGuestFrequencyDomains(t *testing.T) {
	for policy, kHz := range map[string]string{"policy0": "720000", "policy2": "1800000"} {
		setSys(t, filepath.Join(cpufreqDir, policy, "scaling_governor"), "userspace")
		writeSys(t, filepath.Join(cpufreqDir, policy, "scaling_setspeed"), kHz)
		if got := readSys(t, cpufreqDir, policy, "cpuinfo_cur_freq"); got != kHz {
			t.Errorf("%s runs at %s kHz, want %s", policy, got, kHz)
		}
	}
}

func TestRigGuestPrograms(t *testing.T) {
	for _, name := range []string{"churn", "churn-pie", "churn-arm"} {
		o := finish(t, asUser(exec.Command(target(name), "-duration=1ms", "-live=0")))
		if o.status != 0 || !strings.HasPrefix(o.stdout, "numgc ") {
			t.Errorf("%s: %+v", name, o)
		}
	}
	if o := leadfoot(t, "--help"); !strings.Contains(o.stdout, "joules") {
		t.Errorf("leadfoot --help: %+v", o)
	}
}
