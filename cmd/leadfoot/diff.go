package main

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"leadfoot/analysis/diff"
)

var (
	diffFormats = []string{"text", "json", "html"}
	diffViews   = []string{"both", "weights", "shape"}
)

// A diffRequest is the command line of "leadfoot diff".
type diffRequest struct {
	format, view, target, sample string
	output                       outputFile
}

func diffCommand() *cobra.Command {
	var q diffRequest
	cmd := &cobra.Command{
		Use:   "diff A B",
		Short: "Say in which code two profiles differ",
		Long: `Diff compares two calling context trees, and lists the few changes that explain
how B differs from A. A new wrapper or a new name counts as one change, and
what is within noise as none.

Each side is a recording made with --profile, a pprof file, an arm of an
experiment (DIR:ARM), or a folder that holds repeated runs.`,
		Example: `  leadfoot diff before.lfr after.lfr
  leadfoot diff experiment:baseline experiment:slow
  leadfoot diff old.pprof new.pprof -o diff.html`,
		Args: wantArgs(2, "two things to compare"),
		RunE: func(cmd *cobra.Command, args []string) error {
			q.format = namedFormat(cmd)
			return q.run(cmd.OutOrStdout(), args[0], args[1])
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&q.format, "format", "",
		"write this `FORMAT`: "+strings.Join(diffFormats, ", ")+" (default: by the extension of -o, or text)")
	flags.StringVar(&q.view, "view", "both", "in text, list changes of this `SORT`: "+strings.Join(diffViews, ", "))
	flags.StringVar(&q.target, "target", fmt.Sprintf("%g%%", 100*diff.DefaultTarget),
		"list changes until the trees have this `OVERLAP`")
	flags.StringVar(&q.sample, "sample", "",
		"compare this sample `TYPE`, such as cpu (default: energy, or the profiles' own)")
	q.output.addFlags(flags)
	completeWith(cmd, "format", diffFormats...)
	completeWith(cmd, "view", diffViews...)
	return cmd
}

// check completes the request, and returns the target as a fraction.
func (q *diffRequest) check(inputs ...string) (target float64, err error) {
	if slices.ContainsFunc(inputs, q.output.replaces) {
		return 0, fmt.Errorf("-o %s would replace one of the inputs; choose another name", q.output.path)
	}
	format, err := chooseFormat(q.format, q.output.path, diffFormats)
	if err != nil {
		return 0, err
	}
	q.format = format.name
	if !slices.Contains(diffViews, q.view) {
		return 0, fmt.Errorf("unknown view %q; choose from %s", q.view, strings.Join(diffViews, ", "))
	}
	number, percent := strings.CutSuffix(q.target, "%")
	if target, err = strconv.ParseFloat(number, 64); percent || target > 1 {
		target /= 100
	}
	if err != nil || !(target > 0 && target <= 1) {
		return 0, fmt.Errorf("--target %s is not an overlap; write it as 95%% or 0.95", q.target)
	}
	return target, nil
}

func (q *diffRequest) run(stdout io.Writer, a, b string) error {
	target, err := q.check(a, b)
	if err != nil {
		return usageError(err)
	}
	r, err := diff.Compare(a, b, diff.Options{Target: target, Sample: q.sample})
	if err != nil {
		return err
	}
	write := map[string]func(io.Writer) error{
		"json": r.WriteJSON,
		"html": r.WriteHTML,
		"text": func(w io.Writer) error {
			return r.WriteText(w, diff.TextOptions{Weights: q.view == "weights", Shape: q.view == "shape"})
		},
	}[q.format]
	return q.output.write(stdout, write)
}
