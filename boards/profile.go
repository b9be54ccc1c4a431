package boards

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"leadfoot/internal/caller"
)

// A Profile holds what a board's kernel cannot tell us. Zero is not known.
type Profile struct {
	// Name is the profile's file name without ".toml", such as "pi4".
	Name  string `toml:"-"`
	Title string `toml:"title"`
	// Compatible lists the device-tree names that identify the board.
	Compatible []string `toml:"compatible"`
	// SupplyVolts is the usual supply, and LogicVolts the header's level.
	SupplyVolts float64 `toml:"supply_volts"`
	LogicVolts  float64 `toml:"logic_volts"`
	// I2CBuses lists the buses on the header.
	I2CBuses []int `toml:"i2c_buses"`
	// ThrottleC is the temperature from which firmware lowers the clock
	// without telling the kernel.
	ThrottleC float64 `toml:"throttle_c"`
	// ConfigFilters lists the sections of a Pi's config.txt that apply to the
	// board, such as "pi4". Other boards have none.
	ConfigFilters []string `toml:"config_filters"`
	// I2CCoreMHz is the usual core_freq of a Pi whose I2C clock is divided from
	// it, and so slows down with the CPU.
	I2CCoreMHz int `toml:"i2c_core_mhz"`
	// NeedsDVFS is set where the voltage stays up at a low clock unless
	// config.txt says dvfs=1.
	NeedsDVFS bool `toml:"needs_dvfs"`
	// Notes are cautions that "leadfoot doctor" prints.
	Notes []string `toml:"notes"`
	// Model is nil for a board that cannot be simulated.
	Model *Model `toml:"model"`
}

//go:embed profiles/*.toml
var embedded embed.FS

var builtIn = sync.OnceValues(func() ([]Profile, error) { return readProfiles(embedded, "profiles", "") })

// Profiles returns the user's profiles, from the boards folder among their
// settings, and then the built-in ones that those do not replace. Callers must
// not change what the profiles point to.
func Profiles() ([]Profile, error) {
	var profiles []Profile
	// Someone without a home has no profiles of their own.
	if dir, err := caller.ConfigDir(); err == nil {
		if profiles, err = readProfiles(os.DirFS(dir), "boards", dir); err != nil {
			return nil, err
		}
	}
	ours, err := builtIn()
	for _, p := range ours {
		if !slices.ContainsFunc(profiles, func(q Profile) bool { return q.Name == p.Name }) {
			profiles = append(profiles, p)
		}
	}
	return profiles, err
}

// readProfiles reads the profiles in dir. Errors show files as under origin.
func readProfiles(files fs.FS, dir, origin string) ([]Profile, error) {
	paths, err := fs.Glob(files, dir+"/[^.]*.toml")
	if err != nil {
		return nil, err
	}
	var profiles []Profile
	for _, path := range paths {
		p := Profile{Name: strings.TrimSuffix(filepath.Base(path), ".toml")}
		data, err := fs.ReadFile(files, path)
		if err == nil {
			err = p.decode(data)
		}
		if err != nil {
			return nil, fmt.Errorf("board profile %s: %w; correct or remove the file (docs/boards.md lists the keys)", filepath.Join(origin, path), err)
		}
		profiles = append(profiles, p)
	}
	return profiles, nil
}

func (p *Profile) decode(data []byte) error {
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	err := toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(p)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return fmt.Errorf("line %d: unknown key %q", line, strings.Join(unknown.Errors[0].Key(), "."))
	}
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return fmt.Errorf("line %d: %w", line, err)
	}
	if err != nil || p.Model == nil {
		return err
	}
	return p.Model.check()
}
