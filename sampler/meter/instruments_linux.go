package meter

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"leadfoot/sampler/meter/internal/device"
	"leadfoot/sampler/meter/internal/fnirsi"
	"leadfoot/sampler/meter/internal/mcp3x08"
	"leadfoot/sampler/meter/internal/scpi"
	"leadfoot/sampler/meter/internal/spec"
	"leadfoot/sampler/meter/internal/spidev"
	"leadfoot/sampler/meter/internal/tty"
)

// withUdevAdvice explains a missing permission for a device that belongs to root unless a rule says otherwise.
func withUdevAdvice(err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%w; use sudo, or add the udev rule in docs/meters.md", err)
	}
	return err
}

func openUSBTMC(path string) (device.Port, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, withUdevAdvice(err)
	}
	return scpi.OverUSBTMC(file, path), nil
}

// chooseTester returns the tester at dev, or the only one. No other HID device is ever opened.
func chooseTester(all []tester, dev string) (tester, error) {
	i := slices.IndexFunc(all, func(t tester) bool { return t.path == resolved(dev) || dev == "" && len(all) == 1 })
	if i >= 0 {
		return all[i], nil
	}
	if len(all) == 0 {
		return tester{}, errors.New("no FNB58, FNB48, FNB48S or C1 is plugged in; " +
			"connect the tester's PC port to this machine, with a cable that carries data")
	}
	var choices []string
	for _, t := range all {
		choices = append(choices, fmt.Sprintf("dev=%s (%s)", t.path, t.Name))
	}
	return tester{}, fmt.Errorf("say which tester feeds the board: %s", strings.Join(choices, ", "))
}

func configureFNIRSI(s *spec.Spec, c *config) {
	dev := s.Text("dev", "")
	c.railVolts(s, true)
	c.open = func(string) (device.Device, error) {
		first, err := chooseTester(findFNIRSI("/"), dev)
		if err != nil {
			return nil, err
		}
		return fnirsi.New(func() (device.Port, error) {
			// After an unplugging, the number may be another device's.
			t, err := chooseTester(findFNIRSI("/"), dev)
			if err != nil {
				return nil, err
			}
			port, err := tty.OpenPlain(t.path)
			return port, withUdevAdvice(err)
		}, realClock{}, first.Model)
	}
}

func configureMCP(s *spec.Spec, c *config) {
	o := mcp3x08.Opts{
		Bits: 10, Channel: s.Int("channel", 0, 0, 7), Reference: s.Float("vref", "V", 3.3, 2.7, 5.5),
		Period: s.Duration("period", 2*time.Millisecond, 500*time.Microsecond, 100*time.Millisecond),
	}
	if c.Kind == "mcp3208" {
		o.Bits = 12
	}
	bus, chipSelect := s.Int("bus", 0, 0, 1<<15), s.Int("cs", 0, 0, 255)
	c.Device, c.port = spidev.Path(bus, chipSelect), fmt.Sprintf("-spi%d.%d", bus, chipSelect)
	c.scale, c.rawPerReading, c.sensor = o.Scale(), mcp3x08.Conversions, parseSensor(s)
	c.identity = fmt.Sprintf("%s%s-ch%d-%gv-%s", c.Kind, c.port, o.Channel, o.Reference, c.sensor.Name)
	c.railVolts(s, false)
	c.open = func(string) (device.Device, error) {
		spi, err := spidev.Open(bus, chipSelect, mcp3x08.Hertz)
		if err != nil {
			return nil, err
		}
		return mcp3x08.New(spi, realClock{}, o)
	}
}
