package main

import "slices"

// allocators measures what --allocators costs a target that does nothing but allocate, by the
// target's own clock. The baseline is the target without Leadfoot.
func allocators() {
	job := []string{"./shares", "-mb", "1000"}
	commands := map[string][]string{"none": job}
	for _, source := range []string{"ebpf", "watch"} {
		commands[source] = slices.Concat(leadfootRun("--meter", "none", "--events", source, "--allocators"), job)
	}
	arms := map[string]func() figures{}
	for name, command := range commands {
		arms[name] = func() figures { return figures{"s": measure(command...)["wall_ns"] / 1e9} }
	}
	r := interleave(*rounds, arms)
	for _, source := range []string{"ebpf", "watch"} {
		row("Wall time with --allocators, "+source, "s", r.column(source, "s"), r.column("none", "s"), 1.05)
	}
}
