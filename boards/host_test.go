package boards

import (
	"os"
	"testing"
	"testing/fstest"
)

func TestHostNamesTheKernelAndTheCPU(t *testing.T) {
	for want, file := range map[string][2]string{
		"arm,cortex-a72":                   {"proc/device-tree/cpus/cpu@0/compatible", "arm,cortex-a72\x00"},
		"Xeon":                             {"proc/cpuinfo", "model name\t: Xeon\n\nmodel name\t: other\n"},
		"ARM implementer 0x41, part 0xd0c": {"proc/cpuinfo", "CPU implementer\t: 0x41\nCPU part\t: 0xd0c\n"},
	} {
		root := t.TempDir()
		err := os.CopyFS(root, fstest.MapFS{
			file[0]: {Data: []byte(file[1])}, "proc/sys/kernel/osrelease": {Data: []byte("6.6.1\n")}})
		if kernel, cpu := Host(root); err != nil || kernel != "6.6.1" || cpu != want {
			t.Errorf("got %q and %q, want %q: %v", kernel, cpu, want, err)
		}
	}
}
