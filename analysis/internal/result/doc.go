// Package result holds what an analysis finds, as plain values: a [Run] for one window of a
// recording, an [Experiment] for a comparison of arms, and a [Timeline] for plots.
//
// The packages measure and compare fill these in, and render lays them out. To add a figure,
// add its field here. The JSON names are promised to users, so fields are only ever added.
package result

// Format is the version of the JSON reports.
const Format = 1
