package clocks

import (
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"golang.org/x/sys/unix"

	"leadfoot/governor/internal/cpufreq"
	"leadfoot/internal/linux/perfevent"
	"leadfoot/recording"
)

// A tracepoint is the number of one of the kernel's events and the offsets of
// the 32-bit fields that were asked for.
type tracepoint struct {
	id      uint16
	offsets []int
}

func findTracepoint(tree cpufreq.Tree, name string, fields ...string) (t tracepoint, err error) {
	var format string
	for _, dir := range []string{"sys/kernel/tracing", "sys/kernel/debug/tracing"} {
		if format, err = tree.Read(dir, "events/power", name, "format"); err == nil {
			break
		}
	}
	number := func(pattern string) int {
		match := regexp.MustCompile(pattern).FindStringSubmatch(format)
		if match == nil {
			err = errors.Join(err, fmt.Errorf("the format of %s has no match for %s", name, pattern))
			return 0
		}
		n, _ := strconv.Atoi(match[1])
		return n
	}
	t.id = uint16(number(`(?m)^ID: (\d+)`))
	for _, field := range fields {
		t.offsets = append(t.offsets, number(` `+field+`;\s*offset:(\d+);\s*size:4;`))
	}
	return t, err
}

func (t tracepoint) attr() unix.PerfEventAttr {
	return unix.PerfEventAttr{Type: unix.PERF_TYPE_TRACEPOINT, Config: uint64(t.id), Sample: 1,
		Sample_type: unix.PERF_SAMPLE_RAW}
}

// decode returns the fields of a raw record, if it is one of t's.
func (t tracepoint) decode(raw []byte) (values [3]int, ok bool) {
	if t.offsets == nil || len(raw) < 2 || binary.NativeEndian.Uint16(raw) != t.id {
		return values, false
	}
	for i, offset := range t.offsets {
		if offset+4 > len(raw) {
			return values, false
		}
		values[i] = int(binary.NativeEndian.Uint32(raw[offset:]))
	}
	return values, true
}

// A report is what the kernel says about the domain of a CPU: a new frequency, or
// else new limits.
type report struct {
	at       recording.Time
	cpu, kHz int
	limits   Range
}

type tracer struct {
	set               *perfevent.Set
	frequency, limits tracepoint
}

func openTracer(tree cpufreq.Tree) (*tracer, error) {
	frequency, err := findTracepoint(tree, "cpu_frequency", "cpu_id", "state")
	if err != nil {
		return nil, err
	}
	t := &tracer{frequency: frequency}
	spec := perfevent.Spec{What: "cpufreq's tracepoints", Attrs: []unix.PerfEventAttr{frequency.attr()},
		RingBytes: 128 << 10, Kernel: true}
	// Kernels before 4.19 lack this one.
	if limits, err := findTracepoint(tree, "cpu_frequency_limits", "cpu_id", "min_freq", "max_freq"); err == nil {
		t.limits, spec.Attrs = limits, append(spec.Attrs, limits.attr())
	}
	if t.set, err = perfevent.OpenSystem(spec); err != nil {
		return nil, err
	}
	return t, nil
}

// read appends what has been reported, in no order between CPUs.
func (t *tracer) read(reports []report) []report {
	for _, ring := range t.set.Rings {
		for record, ok := ring.NextOfAny(); ok; record, ok = ring.NextOfAny() {
			if record.Type != unix.PERF_RECORD_SAMPLE {
				continue
			}
			raw := record.Data[4:] // After its length.
			if v, ok := t.frequency.decode(raw); ok {
				reports = append(reports, report{at: record.Time, cpu: v[0], kHz: v[1]})
			} else if v, ok := t.limits.decode(raw); ok {
				reports = append(reports, report{at: record.Time, cpu: v[0], limits: Range{v[1], v[2]}})
			}
		}
	}
	return reports
}
