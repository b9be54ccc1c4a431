// Package accuracy holds the estimates of analysis to the truth of the simulated
// board. It is only tests. Analysis gets the recording and nothing else.
//
// The traces in testdata are real: ten seconds of the churn test program on two
// amd64 cores with Go 1.26, saturated (-duration 10s) and mostly idle (adding
// -rest 4ms), with the cores to itself. The crowded one is the mostly idle
// program while other work left it one core. Each was recorded with "leadfoot run --meter none" and passed
// through testdata/trim.go.
package accuracy
