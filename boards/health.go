package boards

import (
	"errors"
	"slices"
	"strings"
	"time"

	"leadfoot/internal/linux/sysfs"
	"leadfoot/internal/linux/vcio"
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
	zones, coolers, alarms []*sysfs.Number
	// mailbox and cachedFlags are two ways to a Pi's flags. At most one is set.
	mailbox     *vcio.Mailbox
	cachedFlags *sysfs.Number
	lastFlags   int64
	// kernelClock is what the kernel has asked a Pi's firmware for. It is set only with mailbox.
	kernelClock *sysfs.Number

	limiters  limiters
	lastTrips int64
}

// Sensors opens those of the board's sensors that exist under root. The caller
// closes them.
func (b *Board) Sensors(root string) *Sensors {
	tree := sysfs.Root(root)
	s := &Sensors{throttleC: b.profile.ThrottleC}
	thermal := tree.Sub("sys/class/thermal")
	zones := thermal.Numbered("thermal_zone")
	if s.zones = openLabelled(zones, "type", "temp", "cpu", "soc", "x86_pkg"); len(s.zones) == 0 && len(zones) > 0 {
		s.zones = openLabelled(zones[:1], "type", "temp", "")
	}
	// Fans are cooling devices too, and do not touch the clock.
	s.coolers = openLabelled(thermal.Numbered("cooling_device"), "type", "cur_state", "cpufreq", "processor")
	s.alarms = openLabelled(tree.Sub("sys/class/hwmon").Numbered("hwmon"), "name", "in0_lcrit_alarm", "rpi_volt")

	// The file is the second choice: it is up to 2 s stale, and its first read
	// puts a stack trace in the kernel's log.
	if s.mailbox = openMailbox(tree); s.mailbox == nil {
		// Only a Pi has this file.
		s.cachedFlags, _ = tree.OpenNumber("sys/devices/platform/soc/soc:firmware/get_throttled", 16)
	} else {
		s.kernelClock = openPolicyFile(tree, 0, "scaling_cur_freq")
	}
	s.lastFlags, _ = s.firmwareFlags()
	s.limiters = findLimiters(tree)
	s.lastTrips = s.limiters.trips()
	return s
}

// openLabelled opens file in each node whose label contains one of the words.
// A missing label counts as empty.
func openLabelled(nodes []sysfs.Node, label, file string, words ...string) []*sysfs.Number {
	var files []*sysfs.Number
	for _, n := range nodes {
		text := n.Text(label)
		if !slices.ContainsFunc(words, func(w string) bool { return strings.Contains(strings.ToLower(text), w) }) {
			continue
		}
		if f, err := n.OpenNumber(file, 10); err == nil {
			files = append(files, f)
		}
	}
	return files
}

// Present reports whether there is anything to read.
func (s *Sensors) Present() bool {
	return len(s.zones)+len(s.coolers)+len(s.alarms)+len(s.limiters) > 0 || s.mailbox != nil || s.cachedFlags != nil
}

// Read returns the board's state, leaving its time for the caller to set. A
// Pi's flags and a Snapdragon's limiter also count if they came and went since the last Read.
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

	trips := s.limiters.trips()
	h.KernelKHz, h.MeasuredKHz = s.compareClocks()
	slowed := h.MeasuredKHz < h.KernelKHz && !SameClock(h.MeasuredKHz, h.KernelKHz)
	h.Throttled, s.lastTrips = h.Throttled || slowed || trips > s.lastTrips, trips
	return h
}

// compareClocks returns the kernel's clock and the firmware's measurement of it, or zeros.
// The two also differ while a change is under way, so a difference counts only if it lasts.
func (s *Sensors) compareClocks() (kernelKHz, measuredKHz int) {
	const looks, apart = 4, 10 * time.Millisecond
	if s.kernelClock == nil {
		return 0, 0
	}
	first, _ := s.kernelClock.Read()
	for look := 1; ; look++ {
		measuredKHz, _ = s.mailbox.ClockKHz()
		if now, _ := s.kernelClock.Read(); measuredKHz == 0 || first == 0 || now != first {
			return 0, 0
		}
		if SameClock(measuredKHz, int(first)) || look == looks {
			return int(first), measuredKHz
		}
		time.Sleep(apart)
	}
}

func (s *Sensors) firmwareFlags() (int64, bool) {
	switch {
	case s.mailbox != nil:
		flags, err := s.mailbox.Flags()
		return flags, err == nil
	case s.cachedFlags != nil:
		flags, err := s.cachedFlags.Read()
		return flags, err == nil
	}
	return 0, false
}

// highest returns the largest reading. A zone whose sensor is powered down
// fails to read, and is passed over.
func highest(files []*sysfs.Number) (most int64, found bool) {
	for _, f := range files {
		if n, err := f.Read(); err == nil && (!found || n > most) {
			most, found = n, true
		}
	}
	return most, found
}

// Close releases the files.
func (s *Sensors) Close() (err error) {
	for _, n := range slices.Concat(s.zones, s.coolers, s.alarms) {
		err = errors.Join(err, n.Close())
	}
	return errors.Join(err, s.mailbox.Close(), s.cachedFlags.Close(), s.kernelClock.Close())
}
