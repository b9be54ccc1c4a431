package main

import "slices"

// jvm measures what observing costs a JVM that does nothing but allocate, from its exec to its exit.
func jvm() {
	job := []string{"java", "-XX:+UseG1GC", "-Xms128m", "-Xmx128m", "Churn", "3000", "4"}
	arms := map[string]func() figures{"none": func() figures { return measure(job...) }}
	sources := []string{"watch", "poll"}
	for _, source := range sources {
		arms[source] = func() figures {
			measure(slices.Concat(leadfootRun("--meter", "none", "--events", source), job)...)
			return figures{"s": recordedSeconds("run.lfr")}
		}
	}
	measure(job...)
	r := interleave(*rounds, arms)
	for _, source := range sources {
		row("Wall time of a JVM, "+source, "s", r.column(source, "s"), r.column("none", "s"), 1.02)
	}
}
