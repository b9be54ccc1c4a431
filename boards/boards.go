// Package boards knows what a board is: its profile, its frequency domains,
// its health and, for those that can be simulated, the physics of its model.
//
// Call [Detect] for the machine at hand, or [Lookup] for a profile by name. To add a
// board, put a TOML file in the folder profiles; docs/boards.md lists the keys.
//
// Functions that look at a machine take a root, the folder that holds its sys
// and proc. An empty root is "/".
package boards

import (
	"fmt"
	"runtime"
	"slices"
	"strings"

	"leadfoot/internal/boardfile"
	"leadfoot/internal/linux/sysfs"
	"leadfoot/recording"
)

// A Board is a profile together with what was found on a machine. It does not
// change.
type Board struct {
	// profile is zero for a machine that no profile matches.
	profile profile
	found   recording.Board
}

// Detect examines the machine under root. A machine without a profile, a
// device tree or cpufreq is not an error.
func Detect(root string) (*Board, error) {
	profiles, err := allProfiles()
	if err != nil {
		return nil, err
	}
	// The device tree lists the most specific name first.
	for _, compatible := range deviceTree(sysfs.Root(root), "compatible") {
		for _, p := range profiles {
			if slices.Contains(p.Compatible, compatible) {
				return p.on(root)
			}
		}
	}
	return profile{}.on(root)
}

// Lookup returns the board with the named profile, looking at no machine. Its
// domains are those of its model, if it has one.
func Lookup(name string) (*Board, error) {
	profiles, err := allProfiles()
	if err != nil {
		return nil, err
	}
	var names []string
	for _, p := range profiles {
		if p.name == name {
			return p.board(), nil
		}
		names = append(names, p.name)
	}
	slices.Sort(names)
	return nil, fmt.Errorf("no board profile is named %q: choose from %s, or add one as docs/boards.md describes",
		name, strings.Join(names, ", "))
}

// All returns what [Lookup] does for every profile: first the user's, from the
// boards folder among their settings, and then the built-in ones that those do
// not replace.
func All() ([]*Board, error) {
	profiles, err := allProfiles()
	var all []*Board
	for _, p := range profiles {
		all = append(all, p.board())
	}
	return all, err
}

func (p profile) board() *Board {
	b := &Board{profile: p, found: recording.Board{Name: p.name, Model: p.Title}}
	if p.Model != nil {
		b.found.Domains = p.Model.Domains()
		for _, d := range b.found.Domains {
			b.found.Cores += len(d.CPUs)
		}
	}
	return b
}

// On examines the machine under root, taking it for a board with b's profile
// whatever its device tree says.
func (b *Board) On(root string) (*Board, error) { return b.profile.on(root) }

func (p profile) on(root string) (*Board, error) {
	tree := sysfs.Root(root)
	if info, err := tree.Rights().Stat(tree.Path()); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("the root %s is not a folder: name the one that holds sys and proc", tree.Path())
	}
	domains, err := Domains(root)
	if err != nil {
		return nil, err
	}
	found := recording.Board{Name: p.name, Model: p.Title, Domains: domains, Cores: cores(tree, domains)}
	if model := deviceTree(tree, "model"); len(model) > 0 {
		found.Model = model[0]
	} else if found.Model == "" {
		found.Model = tree.Text("sys/class/dmi/id/product_name") // Only PCs have one.
	}
	if found.Kernel, err = tree.Read("proc/sys/kernel/osrelease"); err != nil {
		found.Kernel = sysfs.Root("").Text("proc/sys/kernel/osrelease") // A container shares our kernel.
	}
	return &Board{profile: p, found: found}, nil
}

// Describe returns the board as a recording's header holds it. The caller must
// not change its slices.
func (b *Board) Describe() recording.Board { return b.found }

// Profile returns the board's profile, which is zero for a machine that no profile
// matches. The caller must not change its slices or its model.
func (b *Board) Profile() boardfile.Profile { return b.profile.Profile }

// ExampleMeter returns the spec of a meter that could be connected to this board.
func (b *Board) ExampleMeter() string {
	if len(b.profile.I2CBuses) == 0 {
		return "ina226:bus=1,shunt=0.01"
	}
	return fmt.Sprintf("ina226:bus=%d,shunt=0.01", b.profile.I2CBuses[0])
}

// HasDeviceTree reports whether the machine under root has a device tree, as
// ARM boards do and PCs do not.
func HasDeviceTree(root string) bool {
	tree := sysfs.Root(root)
	return len(deviceTree(tree, "compatible")) > 0 || len(deviceTree(tree, "model")) > 0
}

// deviceTree returns the strings of a property of the tree's top node.
func deviceTree(tree sysfs.Dir, property string) []string {
	// The first is an absolute link to the second, which leads out of a root.
	for _, dir := range []string{"proc/device-tree", "sys/firmware/devicetree/base"} {
		if text, err := tree.Read(dir, property); err == nil {
			return strings.FieldsFunc(text, func(r rune) bool { return r == 0 || r == '\n' })
		}
	}
	return nil
}

func cores(tree sysfs.Dir, domains []recording.Domain) int {
	if cpus, err := tree.Numbers(sysfs.CPUDir, "online"); err == nil && len(cpus) > 0 {
		return len(cpus)
	}
	n := 0
	for _, d := range domains {
		n += len(d.CPUs)
	}
	if n == 0 {
		return runtime.NumCPU()
	}
	return n
}
