// Package model chooses the trials from which a model is fitted. Call [Plan] on an experiment that has no arms.
package model

import (
	"errors"
	"fmt"
	"slices"

	"leadfoot/harness"
	"leadfoot/internal/plan"
)

// performance is the kernel's governor that stays at any ceiling. Another could go lower.
const performance = "performance"

// mostClocks is one more than the curve of power has terms, so that the fit can be seen to fail.
const mostClocks = 4

// Plan returns the experiment with the baseline held at the board's top clock, and an arm for each other clock.
func Plan(e harness.Experiment) (harness.Experiment, error) {
	if len(e.Run.Command) == 0 {
		return e, errors.New(`there is no command to measure; give it last, as in "leadfoot model -- ./app"`)
	}
	if e.Run.Meter == "none" {
		return e, errors.New("a model needs the power at each clock, and --meter none gives no power; " +
			"name a meter, or use --board sim:pi4")
	}
	if e.Run.Governor != "" && e.Run.Governor != performance {
		return e, fmt.Errorf("a model holds each clock under the kernel's governor %s, and %s would move it; "+
			"leave --governor out", performance, e.Run.Governor)
	}
	e.Run.Governor = "" // A board without cpufreq gets the plainer error below.
	board, err := harness.ExperimentBoard(e)
	if err != nil {
		return e, err
	}
	steps := plan.FastestDomain(board).StepsKHz
	switch len(steps) {
	case 0:
		return e, errors.New("a model needs runs at several clocks, and this machine has no cpufreq to set them; " +
			"use a board with cpufreq, or --board sim:pi4")
	case 1:
		return e, errors.New("a model needs runs at several clocks, and the kernel offers only one; " +
			"on a Raspberry Pi, take force_turbo out of config.txt")
	}
	kHz := clocks(steps)
	e.Run.Governor, e.Model = performance, true
	for _, clock := range kHz[:len(kHz)-1] {
		e.Arms = append(e.Arms, fmt.Sprintf("policy=always:%gMHz", float64(clock)/1000))
	}
	return e, harness.CheckExperiment(e)
}

// clocks returns the lowest step, the highest, and those nearest to even distances between them.
// With the ends among them, no cap is predicted from beyond what was measured.
func clocks(steps []int) (chosen []int) {
	if len(steps) <= mostClocks {
		return steps
	}
	low, high := steps[0], steps[len(steps)-1]
	for i := range mostClocks {
		want := low + (high-low)*i/(mostClocks-1)
		distance := func(kHz int) int { return max(kHz-want, want-kHz) }
		// Enough steps must remain for the clocks that follow.
		choice := steps[:len(steps)-(mostClocks-1-i)]
		nearest := slices.MinFunc(choice, func(a, b int) int { return distance(a) - distance(b) })
		chosen, steps = append(chosen, nearest), steps[slices.Index(steps, nearest)+1:]
	}
	return chosen
}
