package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"leadfoot/analysis"
	"leadfoot/cmd/leadfoot/internal/workload"
	"leadfoot/harness"
	"leadfoot/internal/caller"
)

// experiment ends the demo with a short experiment of two arms.
func (d *demo) experiment(ctx context.Context) (err error) {
	program, err := workload.Find("json")
	if err != nil {
		return err
	}
	steps, err := d.stepsIn(ctx, program, demoTrialTime)
	if err != nil {
		return err
	}
	e := harness.Experiment{Run: d.options, Dir: filepath.Join(d.dir, "experiment"),
		Arms: []string{"GOGC=400", "policy=cap:70%"}, Rounds: demoRounds, Budget: 0.05}
	e.Run.Command, e.Run.Idle = program.Command(workload.Size{Steps: steps}), min(e.Run.Idle, demoTrialTime/8)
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
		return err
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
