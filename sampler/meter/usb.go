package meter

import (
	"fmt"
	"path/filepath"

	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
	"leadfoot/sampler/meter/internal/lines"
	"leadfoot/sampler/meter/internal/powersensor"
	"leadfoot/sampler/meter/internal/spec"
	"leadfoot/sampler/meter/internal/tty"
)

// onSerial reads the setting dev, and returns how to open it.
func (c *config) onSerial(s *spec.Spec, baud int) func() (device.Port, error) {
	c.Device = s.Text("dev", "/dev/ttyACM0")
	c.port = "-" + filepath.Base(c.Device)
	c.identity = c.Kind + c.port
	return func() (device.Port, error) { return tty.Open(c.Device, baud) }
}

func configurePowerSensor(s *spec.Spec, c *config) {
	dial := c.onSerial(s, 115200) // USB takes no notice of the rate.
	pair := s.Int("pair", powersensor.AnyPair, 0, 3)
	if pair != powersensor.AnyPair {
		c.identity += fmt.Sprintf("-pair%d", pair)
	}
	c.railVolts(s, true)
	c.open = func(string) (device.Device, error) { return powersensor.New(dial, realClock{}, pair) }
}

func configureSerial(s *spec.Spec, c *config) {
	dial := c.onSerial(s, s.Int("baud", 115200, 300, 12_000_000))
	format, err := lines.ParseFormat(s.Text("columns", lines.DefaultColumns))
	if err != nil {
		s.Fail(err.Error())
	}
	c.identity += "-" + format.String()
	switch format.Value {
	case lines.Watts:
		c.identity = ""
	case lines.SensorCounts:
		s.Require("step", "give the volts of one count; 12 bits over 3.3 V make step=0.000806")
		format.Unit = s.Float("step", "V", 1, 1e-9, 1)
		fallthrough
	case lines.SensorVolts:
		c.sensor = parseSensor(s)
		c.sensor.ceiling = s.Float("vdd", "V", 0, 1, 5.5)
		c.identity += "-" + c.sensor.Name
		fallthrough
	case lines.Amps:
		c.railVolts(s, format.SupplyUnit != 0)
	}
	c.scale, c.rawPerReading = recording.Line{Gain: format.Unit / lines.RawPerUnit}, lines.RawPerUnit
	c.open = func(string) (device.Device, error) { return lines.New(dial, realClock{}, format) }
}
