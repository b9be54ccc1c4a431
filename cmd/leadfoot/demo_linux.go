package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"leadfoot/analysis"
	"leadfoot/cmd/leadfoot/internal/workload"
	"leadfoot/harness"
	"leadfoot/internal/caller"
	"leadfoot/recording"
)

// These are variables so that a test of many boards can shorten them.
var (
	// demoTime is what each workload gets. The collector's share needs over a second.
	demoTime = 1400 * time.Millisecond
	// The experiment has demoRounds rounds, whose runs take demoTrialTime each.
	demoRounds, demoTrialTime = 6, 200 * time.Millisecond
)

// A demo prints to out, and keeps its recordings in dir if that is set.
type demo struct {
	options harness.Options
	dir     string
	out     io.Writer
}

func demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Measure built-in workloads, on a simulated board if there is no meter",
		Long: `Demo measures four built-in workloads with different heaps, and ends with a
short experiment. It needs neither root nor a board. On a quiet PC it takes about
15 seconds, or a few more as root. With a meter it measures; without one it
simulates a Pi 4.`,
		Args: cobra.NoArgs,
	}
	run := addLocalRunFlags(cmd)
	var d demo
	cmd.Flags().StringVar(&d.dir, "keep", "", "keep the recordings in `DIR`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if d.options, err = run.options(nil); err != nil {
			return err
		}
		if d.options.Meter == "" && d.options.Board == "" {
			d.options.Board = "sim:pi4"
		}
		d.out, d.options.Stderr, d.options.Idle = cmd.OutOrStdout(), os.Stderr, min(run.Idle, 200*time.Millisecond)
		quietRuntime()
		ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		return d.run(ctx)
	}
	return cmd
}

func (d *demo) run(ctx context.Context) error {
	programs := workload.All
	reports := make([]*analysis.Report, len(programs))
	for i, program := range programs {
		fmt.Fprintf(d.out, "Running %s: %s\n", program.Name, program.About)
		var err error
		if reports[i], err = d.measure(ctx, program); err != nil {
			return err
		}
	}
	fmt.Fprintln(d.out)
	if err := compareDemos(d.out, programs, reports); err != nil {
		return err
	}
	fmt.Fprintf(d.out, "\nThis is what \"leadfoot run -- ./app\" prints, here for %s:\n\n", programs[0].Name)
	if err := reports[0].WriteText(d.out, analysis.TextOptions{}); err != nil {
		return err
	}
	return d.experiment(ctx, reports[0].Meter)
}

func (d *demo) measure(ctx context.Context, program workload.Workload) (*analysis.Report, error) {
	var stored bytes.Buffer
	o := d.options
	o.Command, o.Output = program.Command(workload.Size{Duration: demoTime}), &stored
	result, err := harness.Run(ctx, o)
	switch {
	case ctx.Err() != nil:
		return nil, errors.New("interrupted")
	case err != nil:
		return nil, err
	case result.Status != 0:
		return nil, fmt.Errorf("the workload %s ended with status %d", program.Name, result.Status)
	}
	if err := d.keep(program.Name+".lfr", stored.Bytes()); err != nil {
		return nil, err
	}
	f, err := recording.NewFile(bytes.NewReader(stored.Bytes()), int64(stored.Len()))
	if err != nil {
		return nil, err
	}
	report, err := analysis.Analyze(f)
	if err == nil {
		report.Command = []string{program.Name}
	}
	return report, err
}

func (d *demo) keep(name string, data []byte) error {
	if d.dir == "" {
		return nil
	}
	if err := caller.MkdirAll(d.dir); err != nil {
		return err
	}
	f, err := caller.NewOutput(filepath.Join(d.dir, name), caller.OutputOptions{})
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already holds %s; give --keep another folder", d.dir, name)
	}
	if err != nil {
		return err
	}
	defer f.Discard()
	if _, err := f.Write(data); err != nil {
		return err
	}
	return f.Commit()
}

// compareDemos prints a row for each workload.
func compareDemos(w io.Writer, programs []workload.Workload, reports []*analysis.Report) error {
	ratio := func(format string, scale float64, a *float64, b float64) string {
		if a == nil || b == 0 {
			return "-"
		}
		return fmt.Sprintf(format, scale**a/b)
	}
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', tabwriter.AlignRight)
	fmt.Fprintf(table, "(%s)\t\tmean\tcost of GC,\tof which\tcost of GC,\t\n", reports[0].Source)
	fmt.Fprint(table, "workload\tcycles\tcycle\ta cycle\tdelay\tshare of run\t\n")
	for i, r := range reports {
		cycles, total := float64(len(r.Cycles)), *cmp.Or(r.EnergyJ, new(0.0))
		var cost, delay *float64
		if c := r.GCCost; c != nil {
			cost, delay = &c.EnergyJ, &c.DelayJ
		}
		fmt.Fprintf(table, "%s\t%d\t%s\t%s\t%s\t%s\t\n", programs[i].Name, len(r.Cycles),
			ratio("%.1f ms", 1e3, r.DuringGC.DurationS, cycles), ratio("%.1f mJ", 1e3, cost, cycles),
			ratio("%.1f mJ", 1e3, delay, cycles), ratio("%.1f%%", 100, cost, total))
	}
	return table.Flush()
}
