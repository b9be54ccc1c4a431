// Package testboard gives tests a board's cpufreq as plain files, and checks
// that a board's settings survive the killing of Leadfoot's processes.
package testboard

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// CPUFreq is the folder of the domains, relative to a root.
const CPUFreq = "sys/devices/system/cpu/cpufreq"

// New returns a root with two domains under ondemand, tuned as Raspberry Pi OS
// does. policy0 is CPU 0 at 600, 720, 900 or 1200 MHz, and policy1 is CPU 1 at
// 600, 900, 1200 or 1800 MHz. No clock follows its limits.
func New(tb testing.TB) string {
	tb.Helper()
	_ = os.Unsetenv("SUDO_UID") // The tree is private, so "sudo go test" must not act for its caller.
	root := tb.TempDir()
	for id, steps := range [][]string{{"600000", "720000", "900000", "1200000"},
		{"600000", "900000", "1200000", "1800000"}} {
		for name, value := range map[string]string{
			"related_cpus": fmt.Sprint(id), "affected_cpus": fmt.Sprint(id),
			"scaling_available_frequencies": strings.Join(steps, " ") + " ",
			"scaling_available_governors":   "ondemand userspace performance schedutil ",
			"scaling_governor":              "ondemand", "scaling_setspeed": "<unsupported>",
			"scaling_min_freq": steps[0], "scaling_max_freq": steps[3], "scaling_cur_freq": steps[3],
		} {
			Set(tb, root, fmt.Sprintf("policy%d/%s", id, name), value)
		}
	}
	Set(tb, root, "ondemand/up_threshold", "50")
	Set(tb, root, "ondemand/sampling_rate", "100000")
	return root
}

// Set writes a line to a file, given relative to [CPUFreq].
func Set(tb testing.TB, root, name, value string) {
	tb.Helper()
	Write(tb, root, filepath.Join(CPUFreq, name), value)
}

// Get returns the line in a file, given relative to [CPUFreq].
func Get(root, name string) string {
	text, _ := os.ReadFile(filepath.Join(root, CPUFreq, name))
	return strings.TrimSpace(string(text))
}

// Settings returns the exact content of every setting under [CPUFreq].
func Settings(root string) map[string]string {
	settings := map[string]string{}
	tree := os.DirFS(filepath.Join(root, CPUFreq))
	// A governor's folder comes and goes with it, and is then simply missing.
	_ = fs.WalkDir(tree, ".", func(path string, e fs.DirEntry, err error) error {
		if err != nil || e.IsDir() || strings.HasSuffix(path, "cur_freq") {
			return nil
		}
		if info, err := e.Info(); err == nil && info.Mode()&0o600 == 0o600 {
			text, _ := fs.ReadFile(tree, path)
			settings[path] = string(text)
		}
		return nil
	})
	return settings
}

// Journalled says whether a journal stands under root.
func Journalled(root string) bool {
	_, err := os.Stat(filepath.Join(root, "run/leadfoot/journal.json"))
	return err == nil
}

// Await waits until done reports true. A busy machine can stall for seconds.
func Await(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(3 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting for %s", what)
		}
	}
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
