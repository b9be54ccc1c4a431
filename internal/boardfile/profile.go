// Package boardfile reads a board's profile: the facts that its kernel cannot
// tell, and the physics of its model. docs/boards.md lists the keys.
package boardfile

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// A Profile holds what a board's kernel cannot tell us. Zero is not known.
type Profile struct {
	Title string `toml:"title"`
	// Compatible lists the device-tree names that identify the board.
	Compatible []string `toml:"compatible,omitempty"`
	// SupplyVolts is the usual supply, and LogicVolts the header's level.
	SupplyVolts float64 `toml:"supply_volts,omitempty"`
	LogicVolts  float64 `toml:"logic_volts,omitempty"`
	// I2CBuses lists the buses on the header.
	I2CBuses []int `toml:"i2c_buses,omitempty"`
	// Meter is the spec of a meter on the board itself, for runs that name none.
	Meter string `toml:"meter,omitempty"`
	// ThrottleC is the temperature from which firmware lowers the clock
	// without telling the kernel.
	ThrottleC float64 `toml:"throttle_c,omitempty"`
	// ConfigFilters lists the sections of a Pi's config.txt that apply to the
	// board, such as "pi4". Other boards have none.
	ConfigFilters []string `toml:"config_filters,omitempty"`
	// I2CCoreMHz is the usual core_freq of a Pi whose I2C clock is divided from
	// it, and so slows down with the CPU.
	I2CCoreMHz int `toml:"i2c_core_mhz,omitempty"`
	// NeedsDVFS is set where the voltage stays up at a low clock unless
	// config.txt says dvfs=1.
	NeedsDVFS bool `toml:"needs_dvfs,omitempty"`
	// Notes are cautions that "leadfoot doctor" prints.
	Notes []string `toml:"notes,omitempty"`
	// Model is nil for a board that cannot be simulated.
	Model *Model `toml:"model"`
}

// Parse reads and checks the text of a profile.
func Parse(text []byte) (p Profile, err error) {
	err = toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(&p)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return p, fmt.Errorf("line %d: unknown key %q", line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return p, fmt.Errorf("line %d: %w", line, err)
	}
	if err != nil || p.Model == nil {
		return p, err
	}
	return p, p.Model.check()
}
