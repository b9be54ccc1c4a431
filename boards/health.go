package boards

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"

	"leadfoot/recording"
)

// The flags of a Raspberry Pi's firmware. Each is repeated occurredShift bits
// higher as "has happened since someone last cleared it".
const (
	flagUnderVoltage = 1 << 0
	flagsThrottled   = 1<<1 | 1<<2 | 1<<3
	occurredShift    = 16
)

// Sensors reads a board's health from files that it keeps open. It is not for
// concurrent use.
type Sensors struct {
	throttleC float64
	// The CPU's thermal zones, its cooling devices, and supply alarms.
	zones, coolers, alarms []*os.File
	// mailbox and cachedFlags are two ways to a Pi's flags. At most one is set.
	mailbox, cachedFlags *os.File
	lastFlags            int64
}

// Sensors opens those of the board's sensors that exist under root. The caller
// closes them.
func (b *Board) Sensors(root string) *Sensors {
	t := tree(root)
	s := &Sensors{throttleC: b.profile.ThrottleC}
	zones := t.nodes("sys/class/thermal", "thermal_zone")
	if s.zones = t.openLabelled(zones, "type", "temp", "cpu", "soc", "x86_pkg"); len(s.zones) == 0 && len(zones) > 0 {
		s.zones = t.openLabelled(zones[:1], "type", "temp", "")
	}
	// Fans are cooling devices too, and do not touch the clock.
	s.coolers = t.openLabelled(t.nodes("sys/class/thermal", "cooling_device"), "type", "cur_state", "cpufreq", "processor")
	s.alarms = t.openLabelled(t.nodes("sys/class/hwmon", "hwmon"), "name", "in0_lcrit_alarm", "rpi_volt")

	// The file is the second choice: it is up to 2 s stale, and its first read
	// puts a stack trace in the kernel's log.
	if s.mailbox = openMailbox(t); s.mailbox == nil {
		s.cachedFlags, _ = t.rights().Open(t.path("sys/devices/platform/soc/soc:firmware/get_throttled")) // Only a Pi has it.
	}
	s.lastFlags, _ = s.firmwareFlags()
	return s
}

// openLabelled opens file in each node whose label contains one of the words.
// A missing label counts as empty.
func (t tree) openLabelled(nodes []node, label, file string, words ...string) []*os.File {
	var files []*os.File
	for _, n := range nodes {
		text, _ := t.text(n.dir, label)
		if !slices.ContainsFunc(words, func(w string) bool { return strings.Contains(strings.ToLower(text), w) }) {
			continue
		}
		if f, err := t.rights().Open(t.path(n.dir, file)); err == nil {
			files = append(files, f)
		}
	}
	return files
}

// Present reports whether there is anything to read.
func (s *Sensors) Present() bool { return len(s.files()) > 0 }

// Read returns the board's state, leaving its time for the caller to set. A
// Pi's flags also count if they were raised and lowered since the last Read.
func (s *Sensors) Read() recording.Health {
	var h recording.Health
	if milli, ok := highest(s.zones); ok {
		h.TemperatureC = new(float64(milli) / 1000)
	}
	state, _ := highest(s.coolers)
	alarm, _ := highest(s.alarms)
	h.Throttled, h.UnderVoltage = state > 0, alarm > 0

	if flags, ok := s.firmwareFlags(); ok {
		raised := flags | (flags&^s.lastFlags)>>occurredShift
		s.lastFlags = flags
		h.Throttled = h.Throttled || raised&flagsThrottled != 0
		h.UnderVoltage = h.UnderVoltage || raised&flagUnderVoltage != 0
	} else if s.throttleC > 0 && h.TemperatureC != nil && *h.TemperatureC >= s.throttleC {
		h.Throttled = true
	}
	return h
}

func (s *Sensors) firmwareFlags() (int64, bool) {
	switch {
	case s.mailbox != nil:
		return askFlags(s.mailbox)
	case s.cachedFlags != nil:
		return reread(s.cachedFlags, 16)
	}
	return 0, false
}

// highest returns the largest reading. A zone whose sensor is powered down
// fails to read, and is passed over.
func highest(files []*os.File) (most int64, found bool) {
	for _, f := range files {
		if n, ok := reread(f, 10); ok && (!found || n > most) {
			most, found = n, true
		}
	}
	return most, found
}

// reread relies on sysfs making a fresh value for each read at offset zero.
func reread(f *os.File, base int) (int64, bool) {
	var buf [32]byte
	n, _ := f.ReadAt(buf[:], 0) // A short read ends in EOF, and a failed one does not parse.
	value, err := strconv.ParseInt(strings.TrimPrefix(strings.TrimSpace(string(buf[:n])), "0x"), base, 64)
	return value, err == nil
}

func (s *Sensors) files() []*os.File {
	all := slices.Concat(s.zones, s.coolers, s.alarms, []*os.File{s.mailbox, s.cachedFlags})
	return slices.DeleteFunc(all, func(f *os.File) bool { return f == nil })
}

// Close releases the files.
func (s *Sensors) Close() (err error) {
	for _, f := range s.files() {
		err = errors.Join(err, f.Close())
	}
	return err
}
