// Package cpufreq reads and writes the kernel's frequency settings under a root.
package cpufreq

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/sysfs"
)

// The attributes of a domain.
const (
	Floor    = "scaling_min_freq"
	Ceiling  = "scaling_max_freq"
	Governor = "scaling_governor"
	SetSpeed = "scaling_setspeed"
	// Clock is the last frequency that the kernel set.
	Clock = "scaling_cur_freq"
)

// SharedDir holds the domains, and the settings that they share.
const SharedDir = sysfs.CPUDir + "/cpufreq"

// A Tree is the root of a machine's files.
type Tree struct{ sysfs.Dir }

// Domain returns the folder of a domain, relative to the tree. Old vendor
// kernels have no policyN, only a folder under the domain's first CPU.
func (t Tree) Domain(id int) string {
	dir := fmt.Sprintf("%s/cpufreq/policy%d", sysfs.CPUDir, id)
	if !t.Exists(dir) {
		return fmt.Sprintf("%s/cpu%d/cpufreq", sysfs.CPUDir, id)
	}
	return dir
}

// Offline returns the IDs of the domains that have no CPU online.
func (t Tree) Offline() (ids []int) {
	for _, policy := range t.Sub(sysfs.CPUDir, "cpufreq").Numbered("policy") {
		if cpus, err := policy.Read("affected_cpus"); errors.Is(err, unix.EBUSY) || err == nil && cpus == "" {
			ids = append(ids, policy.Number)
		}
	}
	return ids
}

// Tunables returns the settings of the kernel's governor of a domain. Drivers
// keep them either in the domain's folder or beside it.
func (t Tree) Tunables(id int, governor string) (paths []string) {
	for _, parent := range []string{t.Domain(id), SharedDir} {
		dir := filepath.Join(parent, governor)
		for _, name := range t.List(dir) {
			info, err := t.Rights().Lstat(t.Path(dir, name))
			if err == nil && info.Mode().IsRegular() && info.Mode()&0o600 == 0o600 {
				paths = append(paths, filepath.Join(dir, name))
			}
		}
	}
	return paths
}

// Cooling names a cooling device that is holding a CPU's clock down, if any is.
func (t Tree) Cooling() string {
	const dir = "sys/class/thermal"
	for _, name := range t.List(dir) {
		kind := t.Text(dir, name, "type")
		if !strings.Contains(kind, "cpufreq") && kind != "Processor" {
			continue // Fans are cooling devices too.
		}
		if state, err := t.Read(dir, name, "cur_state"); err == nil && state != "0" {
			return fmt.Sprintf("%s (%s)", name, kind)
		}
	}
	return ""
}
