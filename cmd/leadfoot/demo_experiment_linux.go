package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"leadfoot/analysis"
	"leadfoot/cmd/leadfoot/internal/workload"
	"leadfoot/harness"
	"leadfoot/internal/caller"
)

// Each run of the demo's experiment spans demoReadings of the meter's readings. If it would then be longer than
// longestDemoTrial, there is no experiment.
const demoReadings, longestDemoTrial = 8, 500 * time.Millisecond

// runsKept matches the offer to resume an experiment, which a demo cannot do.
var runsKept = regexp.MustCompile(`\n\d+ of \d+ runs are kept in .*`)

// experiment ends the demo with a short experiment of two arms. The meter is as an earlier run found it, or nil.
func (d *demo) experiment(ctx context.Context, meter *analysis.Meter) (err error) {
	trialTime := demoTrialTime
	if meter != nil && meter.SamplePeriodS != nil {
		trialTime = max(trialTime, time.Duration(demoReadings**meter.SamplePeriodS*float64(time.Second)))
	}
	if trialTime > longestDemoTrial {
		fmt.Fprint(d.out, "\nThis meter is too slow for the demo's short experiment. With a program that runs\n"+
			"for 10 s or more, try \"leadfoot ab --arm GOGC=400 -- ./app\".\n")
		return nil
	}
	program, err := workload.Find("json")
	if err != nil {
		return err
	}
	steps, err := d.stepsIn(ctx, program, trialTime)
	if err != nil {
		return err
	}
	e := harness.Experiment{Run: d.options, Dir: filepath.Join(d.dir, "experiment"),
		Arms: []string{"GOGC=400", "policy=cap:70%"}, Rounds: demoRounds, Budget: 0.05}
	e.Run.Command, e.Run.Idle = program.Command(workload.Size{Steps: steps}), min(e.Run.Idle, trialTime/8)
	// Setting a real board's clock takes root and cpufreq.
	realBoard := !strings.HasPrefix(e.Run.Board, "sim:")
	if (realBoard && os.Geteuid() != 0) || harness.CheckExperiment(e) != nil {
		e.Arms[1] = "GOGC=25"
	}
	if d.dir == "" {
		err = caller.Do(func() (err error) { e.Dir, err = os.MkdirTemp("", "leadfoot-demo-"); return err })
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, caller.Do(func() error { return os.RemoveAll(e.Dir) })) }()
	}
	fmt.Fprintf(d.out, "\nAnd this is \"leadfoot ab --arm %s --arm %s -- ./app\":\n\n", e.Arms[0], e.Arms[1])
	if _, err := harness.RunExperiment(ctx, e); ctx.Err() != nil {
		return errors.New("interrupted")
	} else if err != nil {
		return errors.New(runsKept.ReplaceAllString(err.Error(), ""))
	}
	result, err := analysis.AnalyzeExperiment(e.Dir)
	if err != nil {
		return err
	}
	result.Command = []string{program.Name}
	return result.WriteText(d.out, analysis.TextOptions{Brief: true})
}

// stepsIn finds how much work this machine does in the given time, which also
// warms it up.
func (d *demo) stepsIn(ctx context.Context, program workload.Workload, span time.Duration) (steps int64, err error) {
	printed, stdout, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	o := d.options
	o.Command, o.Stdout, o.Output, o.Idle = program.Command(workload.Size{Duration: span}), stdout, io.Discard, 0
	_, err = harness.Run(ctx, o)
	if err = errors.Join(err, stdout.Close()); err == nil {
		if _, err = fmt.Fscan(printed, &steps); err != nil {
			err = fmt.Errorf("the workload %s did not finish: %w", program.Name, err)
		}
	}
	return max(steps, 1), errors.Join(err, printed.Close())
}
