package meter

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"leadfoot/sampler/meter/internal/command"
	"leadfoot/sampler/meter/internal/device"
	"leadfoot/sampler/meter/internal/lines"
	"leadfoot/sampler/meter/internal/ppk2"
	"leadfoot/sampler/meter/internal/scpi"
	"leadfoot/sampler/meter/internal/spec"
	"leadfoot/sampler/meter/internal/tty"
)

// resolved returns the file that a name such as /dev/serial/by-id/… stands for.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

func configurePPK2(s *spec.Spec, c *config) {
	c.Device = s.Text("dev", "")
	s.Require("volts", "give the voltage of the board's supply, as in volts=5")
	c.volts = s.Float("volts", "V", 0, 0.8, ppk2.MaxVolts)
	o := ppk2.Opts{Volts: c.volts, Source: s.Choice("mode", "ammeter", "source") == 1}
	// Behind a pseudo-terminal another program holds the kit's port, and goes on holding it.
	c.FeedsBoard = !strings.HasPrefix(resolved(c.Device), "/dev/pts/")
	if c.boot = s.Duration("boot", time.Minute, 0, 10*time.Minute); !c.FeedsBoard && !s.Has("boot") {
		c.boot = 0
	}
	c.open = func(string) (d device.Device, err error) {
		ports := []string{c.Device}
		if c.Device == "" {
			if ports = findPPK2("/"); len(ports) == 0 || len(ports) > 2 {
				return nil, errors.New("set dev to its port, such as /dev/ttyACM0, /dev/cu.usbmodem1101 or COM3; " +
					"without dev, it is found only on Linux, and only if just one is plugged in")
			}
		}
		for _, path := range ports {
			dial := func() (device.Port, error) { return tty.Open(path, 115200) } // USB takes no notice of the rate.
			if d, err = ppk2.New(dial, realClock{}, o); !errors.Is(err, ppk2.ErrNoAnswer) {
				break
			}
		}
		return d, err
	}
}

func configureSCPI(s *spec.Spec, c *config) {
	o := scpi.Opts{
		Channel: s.Text("channel", ""),
		Period:  s.Duration("period", 100*time.Millisecond, 10*time.Millisecond, 2*time.Second),
	}
	if o.Channel != "" && !scpi.Channel.MatchString(o.Channel) {
		s.Reject("channel", "the supply's name for an output, such as CH2 or (@2)")
	}
	host, baud := s.Text("host", ""), s.Int("baud", 9600, 300, 12_000_000)
	if c.Device = s.Text("dev", ""); (host == "") == (c.Device == "") {
		s.Fail("give either host, as in host=192.168.1.20:5555, or dev, as in dev=/dev/usbtmc0 or dev=/dev/ttyUSB0")
	}
	c.railVolts(s, true)
	dial := func() (device.Port, error) {
		if host != "" {
			return scpi.DialTCP(host)
		}
		if path := resolved(c.Device); filepath.Dir(path) == "/dev" && strings.HasPrefix(path, "/dev/usbtmc") {
			return openUSBTMC(path)
		}
		return tty.Open(c.Device, baud)
	}
	c.open = func(string) (device.Device, error) { return scpi.New(dial, realClock{}, o) }
}

func configureCommand(s *spec.Spec, c *config) {
	p := &command.Program{Every: s.Duration("every", 0, 50*time.Millisecond, 5*time.Second)}
	s.Require(spec.RestKey, "end the spec with the program, as in command:watts=Power,run=./plug --json")
	var err error
	if p.Args, err = command.Split(s.Text(spec.RestKey, "true")); err != nil {
		s.Fail(err.Error())
	}
	format, err := lines.ParseFormat(commandColumns(s, p))
	switch {
	case err != nil:
		s.Fail(err.Error())
	case format.Value == lines.Amps:
		c.railVolts(s, format.SupplyUnit != 0)
	case format.Value != lines.Watts:
		s.Fail("columns: a program must print current or power")
	}
	c.open = func(string) (device.Device, error) {
		d, err := lines.NewOfProgram(p.Start, realClock{}, format, filepath.Base(p.Args[0]))
		if errors.Is(err, lines.ErrNoReadings) {
			err = fmt.Errorf("%w%s", err, p.LastWords())
		}
		return d, err
	}
}

// commandColumns reads the settings that say where a line has its numbers, and returns the columns that p then gives.
func commandColumns(s *spec.Spec, p *command.Program) string {
	switch columns, watts, amps := s.Text("columns", ""), s.Text("watts", ""), s.Text("amps", ""); {
	case columns != "" && watts+amps == "":
		return columns
	case watts != "" && columns+amps == "":
		p.Labels = command.NewLabels(watts, "W", "")
	case amps != "" && columns+watts == "":
		if p.Labels = command.NewLabels(amps, "A", s.Text("supply", "")); s.Has("supply") {
			return "volts+amps"
		}
		return "amps"
	default:
		s.Fail("give one of columns, watts and amps before run: " +
			"watts=Power reads the number after the word Power, and columns=volts+amps a line of two numbers")
	}
	return "watts"
}
