package doctor

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestBusSpeed(t *testing.T) {
	t.Setenv("LEADFOOT_CONFIG_DIR", t.TempDir())
	for hz, want := range map[uint32][]string{100_000: {"[all]", "dtparam=i2c_arm_baudrate=400000"}, 400_000: nil} {
		var got []string
		e, err := newChecker(Options{Root: t.TempDir(), Board: "pi4"}, func(f Finding) { got = append(got, f.Type...) })
		if err != nil {
			t.Fatal(err)
		}
		node := e.tree.Path(i2cDevices, "i2c-1/of_node")
		if err := os.MkdirAll(node, 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(node, "clock-frequency"), binary.BigEndian.AppendUint32(nil, hz),
			0o666); err != nil {
			t.Fatal(err)
		}
		if e.checkBusSpeed(1); !slices.Equal(got, want) {
			t.Errorf("at %d Hz the fix is %q, want %q", hz, got, want)
		}
	}
}
