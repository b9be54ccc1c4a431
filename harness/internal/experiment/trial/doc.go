// Package trial holds what surrounds the measured program in one run of an
// experiment: the user's shell commands, the wait for a service to be ready,
// what they all print, which stays in memory, and the folder that takes the run.
package trial
