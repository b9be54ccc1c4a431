package warning

// Warnings about a model of how a program depends on the clock.
const (
	WaitUncertain Code = "wait_uncertain"
	SlowerCores   Code = "slower_cores"
)
