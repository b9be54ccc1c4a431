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
func (p *plan) onSerial(s *spec.Spec, baud int) func() (device.Port, error) {
	p.Device = s.Text("dev", "/dev/ttyACM0")
	p.port = "-" + filepath.Base(p.Device)
	p.identity = p.Kind + p.port
	return func() (device.Port, error) { return tty.Open(p.Device, baud) }
}

func planPowerSensor(s *spec.Spec, p *plan) {
	dial := p.onSerial(s, 115200) // USB takes no notice of the rate.
	pair := s.Int("pair", powersensor.AnyPair, 0, 3)
	if pair != powersensor.AnyPair {
		p.identity += fmt.Sprintf("-pair%d", pair)
	}
	p.railVolts(s, true)
	p.open = func(string) (device.Device, error) { return powersensor.New(dial, realClock{}, pair) }
}

func planSerial(s *spec.Spec, p *plan) {
	dial := p.onSerial(s, s.Int("baud", 115200, 300, 12_000_000))
	format, err := lines.ParseFormat(s.Text("columns", lines.DefaultColumns))
	if err != nil {
		s.Fail(err.Error())
	}
	p.identity += "-" + format.String()
	switch format.Value {
	case lines.Watts:
		p.identity = ""
	case lines.SensorCounts:
		s.Require("step", "give the volts of one count; 12 bits over 3.3 V make step=0.000806")
		format.Unit = s.Float("step", "V", 1, 1e-9, 1)
		fallthrough
	case lines.SensorVolts:
		p.sensor = parseSensor(s)
		p.sensor.ceiling = s.Float("vdd", "V", 0, 1, 5.5)
		p.identity += "-" + p.sensor.Name
		fallthrough
	case lines.Amps:
		p.railVolts(s, format.SupplyUnit != 0)
	}
	p.scale, p.rawPerReading = recording.Line{Gain: format.Unit / lines.RawPerUnit}, lines.RawPerUnit
	p.open = func(string) (device.Device, error) { return lines.New(dial, realClock{}, format) }
}
