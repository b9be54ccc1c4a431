package doctor

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// configPath returns where a Pi's config.txt is, or nothing. Newer systems keep
// a file at the old place that only says where it has gone.
func (e *checker) configPath() string {
	for _, path := range []string{"/boot/firmware/config.txt", "/boot/config.txt"} {
		if e.tree.Exists(path) {
			return path
		}
	}
	return ""
}

// addToConfig words a fix that needs lines in config.txt.
func (e *checker) addToConfig(f Finding, lines ...string) Finding {
	f.Fix = fmt.Sprintf("add this to the end of %s, and reboot:", cmp.Or(e.configPath(), "config.txt"))
	f.Type = append([]string{"[all]"}, lines...)
	return f
}

// A config holds the numeric settings of config.txt that apply to a board.
type config struct {
	values map[string]int
	// These are set in a section for another model, and under a condition that
	// only the firmware can test.
	otherModel, otherCondition bool
}

// maxIncludes stops files that include each other.
const maxIncludes = 4

func (e *checker) readConfig(c *config, path string, depth int) {
	for line := range strings.Lines(e.tree.Text(path)) {
		line, _, _ = strings.Cut(line, "#")
		line = strings.TrimSpace(line)
		key, value, _ := strings.Cut(line, "=")
		included, isInclude := strings.CutPrefix(line, "include ")
		switch filter := strings.ToLower(strings.Trim(line, "[]")); {
		case !strings.HasPrefix(line, "["):
			if c.otherModel || c.otherCondition {
				continue
			}
			if n, err := strconv.Atoi(strings.TrimSpace(value)); err == nil {
				c.values[strings.TrimSpace(key)] = n
			} else if isInclude && depth < maxIncludes {
				e.readConfig(c, filepath.Join(filepath.Dir(path), strings.TrimSpace(included)), depth+1)
			}
		case filter == "all":
			c.otherModel, c.otherCondition = false, false
		case strings.HasPrefix(filter, "pi") || strings.HasPrefix(filter, "cm"):
			c.otherModel = !slices.Contains(e.profile.ConfigFilters, filter)
		default:
			c.otherCondition = true
		}
	}
}

func (e *checker) checkFirmware() {
	if e.profile.I2CCoreMHz == 0 && !e.profile.NeedsDVFS {
		return
	}
	c := config{values: map[string]int{}}
	unless := ""
	if path := e.configPath(); path != "" {
		e.readConfig(&c, path, 0)
	} else {
		unless = " (No config.txt was found, so its defaults are assumed.)"
	}
	if e.profile.I2CCoreMHz != 0 {
		core := cmp.Or(c.values["core_freq"], e.profile.I2CCoreMHz)
		f := Finding{Level: OK, Topic: "firmware", Text: "The core clock is fixed, so the I2C clock is steady."}
		if c.values["core_freq_min"] < core && c.values["force_turbo"] == 0 {
			f.Level, f.Text = Warn, "The I2C clock follows the core clock, "+
				"so an I2C meter is read more slowly whenever the CPU is slow."+unless
			f = e.addToConfig(f, fmt.Sprintf("core_freq=%d", core), fmt.Sprintf("core_freq_min=%d", core))
		}
		e.report(f)
	}
	if e.profile.NeedsDVFS {
		f := Finding{Level: OK, Topic: "firmware", Text: "dvfs=1 allows the CPU's voltage to fall with its clock."}
		if c.values["dvfs"] != 1 {
			f.Level, f.Text = Warn,
				"Without dvfs=1 the CPU's voltage stays up at a low clock, so a cap saves little. "+
					"Set it only on a board without a display, and with no disk on USB: it can make PCIe unstable, "+
					"which carries the USB ports."+unless
			f = e.addToConfig(f, "dvfs=1")
		}
		e.report(f)
	}
}
