package unifiedlog

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// outline gives the kind, the start and the length of each JVM's pauses, and the CPU time between them.
func outline(t *testing.T, text string) string {
	t.Helper()
	log, err := Read(strings.NewReader(text))
	if err != nil {
		return err.Error()
	}
	var words []string
	for _, p := range log.Processes {
		cycles, _ := p.Events(0)
		for i, c := range cycles {
			if c.End < c.Start() || c.Start() < 0 || i > 0 && c.Start() < cycles[i-1].End {
				t.Errorf("pause %d is out of order: %+v", i, cycles)
			}
			words = append(words, fmt.Sprintf("%s@%v+%v", c.Kind, c.Start().Sub(0), c.End.Sub(c.Start())))
		}
		for _, c := range p.Concurrent {
			words = append(words, c.CPU.String())
		}
		words = append(words, "|")
	}
	return strings.Join(words, " ")
}

const young = " GC(0) Pause Young (Normal) (G1 Evacuation Pause) 9M->6M(96M) 4.000ms\n"

var examples = []struct{ name, text, want string }{
	{"default", "[0.005s][info][gc] Using G1\n[0.050s][info][gc,start] GC(0) Pause Young (Normal)\n" +
		"[0.054s][info][gc      ]" + young, "young@50ms+4ms |"},
	{"commas", "[0,054s][info][gc] GC(0) Pause Full (System.gc()) 9M->6M(96M) 4,500ms\n", "full@49.5ms+4.5ms |"},
	{"both clocks", "[900054250000ns][54250000ns]" + young, "young@50.25ms+4ms |"},
	{"the machine's clock", "[900000000000ns] Using G1\n[900054000000ns]" + young, "young@50ms+4ms |"},
	{"dates", "[2026-03-01T10:00:00.000+0100] Using G1\n[2026-03-01T10:00:00.054+0100]" + young, "young@50ms+4ms |"},
	{"among other text", "Using G1 is fun\nweb-1  | [54ms][gc]" + young + "Pause 3.0ms\n", "young@50ms+4ms |"},
	{"pasted", "[0.054s]" + strings.ReplaceAll(young, " ", "\u00a0"), "young@50ms+4ms |"},
	{"twice", "[0.054s]" + young + "[0.054s]" + young, "young@50ms+4ms |"},
	{"restart", "[9.054s]" + young + "[0.054s]" + young, "young@9.05s+4ms | young@50ms+4ms |"},
	{"rounding", "[0.054s]" + young + "[0.054s] GC(1) Pause Remark 9M->6M(96M) 0.400ms\n",
		"young@50ms+4ms concurrent-cycle@54ms+400µs |"},
	{"full within young", "[0.060s] GC(1) Pause Full (Allocation Failure) 9M->6M(96M) 9.000ms\n" +
		"[0.060s] GC(0) Pause Young (Allocation Failure) 9M->6M(96M) 10.000ms\n", "young@50ms+1ms full@51ms+9ms |"},
	{"G1's cycle", "[0.054s]" + young + "[0.070s][gc,marking] GC(1) Concurrent Mark 12.000ms\n" +
		"[0.071s][gc] GC(1) Concurrent Mark Cycle 15.000ms\n", "young@50ms+4ms 15ms |"},
	{"ZGC", "[0.111s] GC(0) Y: Pause Mark Start (Major) 1.000ms\n[0.114s] GC(0) Y: Concurrent Mark 2.000ms\n" +
		"[0.121s] GC(1) y: Pause Mark End 1.000ms\n", "major@110ms+1ms minor@120ms+1ms 2ms |"},
	{"no times", "[gc]" + young, "have no times"},
	{"Java 8", "0.1: [GC (Allocation Failure) 33M->5M(125M), 0.004 secs]\n", "Java 8 is not read"},
}

func TestLogsAsJVMsWriteThem(t *testing.T) {
	for _, c := range examples {
		got := outline(t, c.text)
		if isError := !strings.Contains(c.want, "|"); got != c.want && (!isError || !strings.Contains(got, c.want)) {
			t.Errorf("%s: %s, want %s", c.name, got, c.want)
		}
	}
}

func TestWhatALogSaysBesideItsPauses(t *testing.T) {
	log, err := Read(strings.NewReader("[2026-03-01T10:00:00.005+0000][0.005s][gc] Using Serial\n" +
		"[0.006s] Version: 17.0.15+6 (release)\n[0.006s] Heap Max Capacity: 96M\n" +
		"[0.054s] GC(3) Pause Full (System.gc()) 9M->6M(90M) 4.000ms\n" +
		"[0.054s] GC(3) User=0.02s Sys=0.01s Real=0.00s\n"))
	if err != nil {
		t.Fatal(err)
	}
	p := log.Processes[0]
	if p.Version != "Java 17.0.15" || p.Collector != "Serial" || p.MaxHeapBytes != 96<<20 || p.FirstID != 3 ||
		!p.Started.Equal(time.Date(2026, 3, 1, 10, 0, 0, 0, time.UTC)) {
		t.Errorf("%+v", p)
	}
	c := p.Pauses[0]
	if !*c.Forced || *c.CPU != 30*time.Millisecond || c.After.UsedBytes != 6<<20 || c.After.CapacityBytes != 90<<20 {
		t.Errorf("%+v", c)
	}
}

func FuzzPausesAreInOrder(f *testing.F) {
	for _, c := range examples {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) { outline(t, text) })
}
