package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"leadfoot/analysis"
	"leadfoot/boards"
	"leadfoot/cmd/leadfoot/internal/model"
	"leadfoot/harness"
	"leadfoot/internal/caller"
	"leadfoot/internal/plan"
	"leadfoot/internal/text/plaintext"
)

var modelFormats = formatNames(func(f reportFormat) bool { return f.model != nil && !f.plot })

func modelCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "model [flags] -- COMMAND...",
		Short: "Find out how much the collector waits on memory, and which cap would pay",
		Long: `Model runs a program at four clocks, in rounds of random order. It fits how the
time of the collector and of the application, and the power, depend on the
clock. From that it predicts the energy and the time under every cap.

The result is a folder for "leadfoot report". If the runs are interrupted, the
same command resumes them, and once they are done it only reports on them.`,
		Example: `  leadfoot model -- ./app
  leadfoot model -o board.toml -- ./app
  leadfoot ab --board sim:board.toml --arm policy=adaptive:5% -- ./app`,
		DisableFlagsInUseLine: true,
	}
	run := addRunFlags(cmd)
	var e harness.Experiment
	var board outputFile
	var format string
	f := cmd.Flags()
	f.StringVarP(&board.path, "output", "o", "", "write the fitted board to this `FILE`, for --board sim:FILE")
	f.BoolVar(&board.force, "force", false, "replace that file even if it is not a board")
	f.StringVar(&format, "format", "text", "`FORMAT` of the report: "+strings.Join(modelFormats, ", "))
	f.StringVar(&e.Dir, "dir", "", "`DIR` for the plan and the recordings (default: named after the plan)")
	addRoundFlags(f, &e)
	completeWith(cmd, "format", modelFormats...)

	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		chosen, err := chooseFormat(format, "", modelFormats)
		if err != nil {
			return usageError(err)
		}
		if err := run.setUp(cmd, &e, args); err != nil {
			return err
		}
		if fromSettings(f.Lookup("governor")) {
			e.Run.Governor = "" // It is meant for the other commands.
		}
		if e, err = model.Plan(e); err == nil {
			err = checkBoardFile(board.path, board.force)
		}
		if err != nil {
			return usageError(err)
		}
		quietRuntime()
		m, dir, err := runAndFit(cmd.Context(), e, cmd.ErrOrStderr())
		if err != nil {
			return err
		}
		if err := chosen.model(m, cmd.OutOrStdout(), reportRequest{}); err != nil {
			return err
		}
		fmt.Fprintf(cmd.ErrOrStderr(), "\nRecorded in %s\n", plaintext.Terminal(dir))
		if board.path == "" {
			return nil
		}
		return writeBoard(m, board.path, cmd.ErrOrStderr())
	}
	return cmd
}

// writeBoard replaces the file, and says on w how to use it.
func writeBoard(m *analysis.Model, path string, w io.Writer) error {
	if err := (outputFile{path: path, force: true}).write(nil, m.WriteBoard); err != nil {
		return err
	}
	if !strings.ContainsAny(path, "./") {
		path = "./" + path // A profile of the same name would win.
	}
	fmt.Fprintf(w, "Simulate the board with --board %s\n", plaintext.Command([]string{"sim:" + path}))
	return nil
}

// checkBoardFile refuses, before any run, a path that could not be written or simulated. Without force,
// only an earlier board may be replaced.
func checkBoardFile(path string, force bool) error {
	switch {
	case path == "":
		return nil
	case path == "-":
		return errors.New("standard output is for the report; give -o the name of a file")
	case strings.Contains(path, ","):
		return fmt.Errorf("-o %s has a comma, at which --board sim:FILE would cut it; choose another name", path)
	}
	if info, err := caller.Stat(path); err == nil && info.Mode().IsRegular() && info.Size() > 0 && !force {
		if old, err := boards.Open(path); err != nil || old.Profile().Model == nil {
			return fmt.Errorf("%s exists and is not a board; add --force to replace it, or choose another name", path)
		}
	}
	out, err := caller.NewOutput(path, caller.OutputOptions{Replace: true})
	if err == nil {
		out.Discard()
	}
	return err
}

// runAndFit stops early if the first round, or the first few, show that no model can be made.
func runAndFit(ctx context.Context, e harness.Experiment, w io.Writer) (*analysis.Model, string, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var hopeless error
	round := 0
	e.Progress = func(p harness.ExperimentProgress) {
		before := round
		if round = p.Round; round == before || round != 2 && round != plan.MinRounds+1 {
			return
		}
		if _, err := analysis.AnalyzeModel(p.Dir); err != nil && !errors.Is(err, analysis.ErrTooFewRounds) {
			hopeless = err
			cancel()
		}
	}
	dir, err := runRounds(ctx, e, w, "--dir")
	if err = cmp.Or(hopeless, err); err != nil {
		return nil, dir, err
	}
	m, err := analysis.AnalyzeModel(dir)
	return m, dir, err
}
