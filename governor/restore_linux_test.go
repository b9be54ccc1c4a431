package governor

import (
	"os"
	"path/filepath"
	"testing"

	"leadfoot/internal/test/testboard"
)

// The first release stored each value with its newline.
func TestAJournalOfTheFirstReleaseIsRestored(t *testing.T) {
	const stored = `{"settings": [
		{"path": "sys/devices/system/cpu/cpufreq/policy0/scaling_max_freq", "value": "1200000\n"},
		{"path": "sys/devices/system/cpu/cpufreq/policy0/scaling_governor", "value": "ondemand\n"}]}`
	root := testboard.New(t)
	testboard.Set(t, root, "policy0/scaling_max_freq", "1200000")
	testboard.Set(t, root, "policy0/scaling_governor", "ondemand")
	found := testboard.Settings(root)
	testboard.Set(t, root, "policy0/scaling_max_freq", "900000")
	testboard.Set(t, root, "policy0/scaling_governor", "userspace")
	must(t, os.MkdirAll(filepath.Join(root, "run/leadfoot"), 0o755))
	must(t, os.WriteFile(filepath.Join(root, "run/leadfoot/journal.json"), []byte(stored), 0o644))

	restored, err := Restore(root)
	if must(t, err); len(restored) != 2 || restored[0].Value != "1200000" {
		t.Errorf("restored %q", restored)
	}
	checkBack(t, root, found)
}
