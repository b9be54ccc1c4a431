package boards

import (
	"strings"

	"leadfoot/internal/linux/sysfs"
)

// Host returns the kernel's release and the name of the first CPU, for the machine under root. Each is empty if
// it is not known.
func Host(root string) (kernel, cpu string) {
	tree := sysfs.Root(root)
	kernel = tree.Text("proc/sys/kernel/osrelease")
	// An arm64 kernel gives no name in cpuinfo.
	if names := deviceTree(tree, "cpus/cpu@0/compatible"); len(names) > 0 {
		return kernel, names[0]
	}
	fields := map[string]string{}
	first, _, _ := strings.Cut(tree.Text("proc/cpuinfo"), "\n\n")
	for line := range strings.Lines(first) {
		key, value, _ := strings.Cut(line, ":")
		fields[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	if cpu = fields["model name"]; cpu == "" && fields["CPU part"] != "" {
		cpu = "ARM implementer " + fields["CPU implementer"] + ", part " + fields["CPU part"]
	}
	return kernel, cpu
}
