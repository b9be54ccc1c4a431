package hotspot

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"
)

// The settings of an arm. No shell can set a variable of such a name, so they travel
// among an arm's variables until [Apply] takes them out.
const (
	// CollectorKey chooses the collector.
	CollectorKey = "java-gc"
	// HeapKey fixes the heap's size, from the start.
	HeapKey = "java-heap"
	// OptionsKey adds any other options.
	OptionsKey = "java-options"
)

// Keys lists the settings, in the order in which their options are given.
var Keys = []string{CollectorKey, HeapKey, OptionsKey}

// LeastHeap is the smallest heap with which every collector starts.
const LeastHeap = 8 << 20

// Options returns the JVM's options for a setting. An empty value asks for nothing.
func Options(key, value string) ([]string, error) {
	switch {
	case value == "":
		return nil, nil
	case key == CollectorKey:
		return collectorOptions(value)
	case key == HeapKey:
		if ParseSize(value) < LeastHeap {
			return nil, fmt.Errorf("%s=%s is no size for a heap; write one of 8m or more as for -Xmx, "+
				"such as 256m or 2g", key, value)
		}
		return []string{"-Xms" + value, "-Xmx" + value}, nil
	}
	options, err := shellquote.Split(value)
	if err != nil || slices.ContainsFunc(options, func(o string) bool { return !strings.HasPrefix(o, "-") }) {
		return nil, fmt.Errorf("%s=%s is not a list of options; write them as in %[1]s='-Xmn64m -XX:+UseNUMA'",
			key, value)
	}
	return options, nil
}

// PlainOptions returns the options of valid settings, for a user who will take out those that they replace.
func PlainOptions(settings map[string]string) (all []string) {
	for _, key := range Keys {
		options, _ := Options(key, settings[key])
		if key == CollectorKey && len(options) > 0 {
			options = options[len(options)-1:]
		}
		all = append(all, options...)
	}
	return all
}

// collectorOptions also turns the other collectors off, since a JVM that is given two does not start.
func collectorOptions(name string) (options []string, err error) {
	chosen := CollectorNamed(name)
	if chosen == "" {
		return nil, fmt.Errorf("%s=%s names no collector that Leadfoot can measure; choose from %s",
			CollectorKey, name, strings.Join(Collectors, ", "))
	}
	for _, other := range Collectors {
		if other != chosen {
			options = append(options, "-XX:-Use"+other+"GC")
		}
	}
	return append(options, "-XX:+Use"+chosen+"GC"), nil
}

// CollectorNamed returns the collector that a user means by a name such as "g1" or "ZGC", or "".
func CollectorNamed(name string) string {
	for _, c := range Collectors {
		if strings.EqualFold(name, c) || strings.EqualFold(name, c+"GC") {
			return c
		}
	}
	return ""
}

var size = regexp.MustCompile(`^(\d{1,15})([kKmMgG]?)$`)

// ParseSize reads a size as -Xmx takes it, such as "256m". It returns zero for any other text.
func ParseSize(text string) int64 {
	m := size.FindStringSubmatch(text)
	if m == nil {
		return 0
	}
	count, _ := strconv.ParseInt(m[1], 10, 64) // The pattern allows only what fits.
	shift := map[string]int{"k": 10, "m": 20, "g": 30}[strings.ToLower(m[2])]
	if count >= 1<<(60-shift) {
		return 0
	}
	return count << shift
}

// SizeText writes a size as -Xmx takes it, in whole mebibytes. It is empty for none.
func SizeText(bytes int64) string {
	switch mib := bytes >> 20; {
	case mib <= 0:
		return ""
	case mib%1024 == 0:
		return fmt.Sprint(mib/1024, "g")
	default:
		return fmt.Sprint(mib, "m")
	}
}
