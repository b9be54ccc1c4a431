// Package cpufreq reads and writes the kernel's frequency settings under a root.
package cpufreq

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"leadfoot/internal/caller"
)

// CPUDir holds every setting, relative to the root.
const CPUDir = "sys/devices/system/cpu"

// The attributes of a domain.
const (
	Floor    = "scaling_min_freq"
	Ceiling  = "scaling_max_freq"
	Governor = "scaling_governor"
	SetSpeed = "scaling_setspeed"
	// Clock is the last frequency that the kernel set, and HardwareClock is what
	// the driver reads back. Only root may read the second.
	Clock         = "scaling_cur_freq"
	HardwareClock = "cpuinfo_cur_freq"
)

// A Tree is the folder that holds a machine's sys.
type Tree string

// Path returns the full path of a file that is given relative to the tree.
func (t Tree) Path(elem ...string) string { return filepath.Join(string(t), filepath.Join(elem...)) }

// Rights returns those with which the tree's files are opened.
func (t Tree) Rights() caller.Rights { return caller.Tree(string(t)) }

// Text returns a file's content without the space around it.
func (t Tree) Text(elem ...string) (string, error) {
	text, err := t.Rights().ReadFile(t.Path(elem...))
	return strings.TrimSpace(string(text)), err
}

// Domain returns the folder of a domain, relative to the tree. Old vendor
// kernels have no policyN, only a folder under the domain's first CPU.
func (t Tree) Domain(id int) string {
	dir := fmt.Sprintf("%s/cpufreq/policy%d", CPUDir, id)
	if _, err := t.Rights().Stat(t.Path(dir)); err != nil {
		return fmt.Sprintf("%s/cpu%d/cpufreq", CPUDir, id)
	}
	return dir
}

// Offline returns the IDs of the domains that have no CPU online.
func (t Tree) Offline() (ids []int) {
	for _, name := range t.list(CPUDir + "/cpufreq") {
		id, err := strconv.Atoi(strings.TrimPrefix(name, "policy"))
		if err != nil {
			continue
		}
		if cpus, err := t.Text(t.Domain(id), "affected_cpus"); errors.Is(err, unix.EBUSY) || err == nil && cpus == "" {
			ids = append(ids, id)
		}
	}
	return ids
}

// Tunables returns the settings of the kernel's governor of a domain. Drivers
// keep them either in the domain's folder or beside it.
func (t Tree) Tunables(id int, governor string) (paths []string) {
	for _, dir := range []string{filepath.Join(t.Domain(id), governor), filepath.Join(CPUDir, "cpufreq", governor)} {
		for _, name := range t.list(dir) {
			if info, err := t.Rights().Lstat(t.Path(dir, name)); err == nil && info.Mode().IsRegular() && info.Mode()&0o600 == 0o600 {
				paths = append(paths, filepath.Join(dir, name))
			}
		}
	}
	return paths
}

// Cooling names a cooling device that is holding a CPU's clock down, if any is.
func (t Tree) Cooling() string {
	const dir = "sys/class/thermal"
	for _, name := range t.list(dir) {
		kind, _ := t.Text(dir, name, "type")
		if !strings.Contains(kind, "cpufreq") && kind != "Processor" {
			continue // Fans are cooling devices too.
		}
		if state, err := t.Text(dir, name, "cur_state"); err == nil && state != "0" {
			return fmt.Sprintf("%s (%s)", name, kind)
		}
	}
	return ""
}

func (t Tree) list(dir string) (names []string) {
	entries, _ := t.Rights().ReadDir(t.Path(dir)) // A kernel without the feature has no folder.
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return names
}
