// Package importer makes a recording from a saved log of collections, a power meter's
// file, or both. Fill in [ImportOptions] and call [Import]; docs/import-formats.md has the rules.
package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"leadfoot/harness/internal/importer/powerfile"
	"leadfoot/internal/caller"
	"leadfoot/internal/version"
	"leadfoot/internal/warning"
	"leadfoot/recording"
)

// ImportOptions name the files from which [Import] makes a recording. The path
// "-" stands for Stdin. Errors speak of the options as flags of "leadfoot import".
type ImportOptions struct {
	// Output is the recording to make. Force lets it replace a file.
	Output string
	Force  bool
	Stdin  io.Reader

	// GCTrace is a log with gctrace lines. Process picks one of several
	// processes in it, from 1; zero picks the one with the most cycles.
	GCTrace string
	Process int
	// JavaLog, in place of GCTrace, is what a JVM wrote with -Xlog:gc or -Xlog:gc*.
	JavaLog string
	// Duration is how long the program ran. Zero ends it with its last cycle.
	Duration time.Duration
	// Recording, in place of GCTrace, is a recording made without a meter.
	Recording string

	// Power is a meter's file, and Rail says what that meter fed.
	Power string
	Rail  string
	Table PowerTable

	// Offset is how long after the power file's first sample the program started.
	// Align, in its place, is "auto" or "clock". With neither, a load pattern is
	// used if there is one, and else wall clocks.
	Offset *time.Duration
	Align  string
}

// A PowerTable settles what a power file does not say, or says wrongly. What is
// left zero is read from the file.
type PowerTable struct {
	// Sensor is the column that holds the output of a current sensor.
	Time, Power, Current, Voltage, Sensor, Energy Column
	// EnergyKind is "counter" for a running total, or "row" for the energy since the row before.
	EnergyKind string
	// Hold says whether a row's value holds "before" or "after" its time.
	Hold string
	// Channels chooses rows, each by a NAME that they hold or by COLUMN=NAME. "all" takes them as one series.
	Channels []string
	// Lines chooses a part of the file, as in "200-900" or "200-".
	Lines string
	// SensorCurve turns that output into amperes: the name of a Hall sensor, such
	// as "acs714", or a line, such as "gain=0.0003,offset=-0.02".
	SensorCurve string
	// RateHz, in rows a second, and Volts take the place of columns.
	RateHz, Volts float64
	// Decimal is "point" or "comma".
	Decimal string
}

// A Column is one of a power file's. Either field may be empty.
type Column struct {
	// Name is its heading, or its number from 1.
	Name string
	// Unit is written as in "mA" or "us".
	Unit string
}

// An importer holds an import between reading and writing.
type importer struct {
	ImportOptions
	Imported
	ctx context.Context

	program importedProgram
	power   *powerfile.Summary
	// samples holds the power file's rows on that file's own clock.
	samples *spool
}

// Import makes a recording from files that were saved elsewhere. If it fails or
// ctx ends, it leaves no file behind, and one that it would replace is untouched.
func Import(ctx context.Context, o ImportOptions) (*Imported, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	out, err := newImportOutput(o.Output, o.Force, o.GCTrace, o.JavaLog, o.Power)
	if err != nil {
		return nil, err
	}
	defer out.Discard()
	im := &importer{ImportOptions: o, ctx: ctx}
	if err := im.write(out); err != nil || ctx.Err() != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	if err := out.Commit(); err != nil {
		return nil, err
	}
	return &im.Imported, nil
}

// Validate finds the mistakes that show without opening a file.
func (o ImportOptions) Validate() error {
	log := cmp.Or(o.GCTrace, o.JavaLog)
	hasProgram, aligns := log != "" || o.Recording != "", o.Offset != nil || o.Align != ""
	for _, mistake := range []struct {
		made    bool
		message string
	}{
		{o.Output == "" || o.Output == "-", "name the recording to make with -o FILE"},
		{log == "" && o.Power == "", "name a log with --gctrace or --java-log, a meter's file with --power, or both"},
		{o.GCTrace != "" && o.Recording != "", "--gctrace and --recording both describe the program: pass one"},
		{o.JavaLog != "" && (o.GCTrace != "" || o.Recording != ""),
			"--java-log, --gctrace and --recording each describe the program: pass one"},
		{o.JavaLog == "-" && o.Power == "-", "only one of --java-log and --power can be standard input"},
		{o.GCTrace == "-" && o.Power == "-", "only one of --gctrace and --power can be standard input"},
		{o.Offset != nil && o.Align != "", "--offset and --align both place the power file: pass one"},
		{o.Align != "" && o.Align != "auto" && o.Align != "clock", "--align is auto or clock"},
		{aligns && (!hasProgram || o.Power == ""),
			"--offset and --align need both --power and a log or --recording"},
		{log == "" && (o.Process != 0 || o.Duration != 0), "--process and --duration need --gctrace or --java-log"},
		{o.Process < 0 || o.Duration < 0, "--process and --duration cannot be negative"},
		{max(o.Duration, cmp.Or(o.Offset, new(time.Duration)).Abs()) > longestImport,
			"--offset and --duration are at most ten years"},
	} {
		if mistake.made {
			return errors.New(mistake.message)
		}
	}
	_, _, err := o.Table.options()
	return err
}

const longestImport = 10 * 365 * 24 * time.Hour

// read calls f with the named file, and puts the name on its error.
func (im *importer) read(path string, f func(io.Reader) error) error {
	in, name := im.Stdin, "standard input"
	if path != "-" {
		file, err := caller.Open(path)
		if err != nil {
			return err
		}
		defer file.Close() //nolint:errcheck // It was only read.
		in, name = file, path
	}
	if in == nil {
		in = os.Stdin
	}
	if err := f(cancellableReader{im.ctx, in}); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

type cancellableReader struct {
	ctx context.Context
	in  io.Reader
}

func (r cancellableReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.in.Read(p)
}

func (im *importer) warn(code warning.Code, message string) {
	im.Warnings = append(im.Warnings, code.With(message))
}

func (im *importer) write(out *caller.Output) (err error) {
	switch {
	case im.GCTrace != "":
		err = im.read(im.GCTrace, im.readLog)
	case im.JavaLog != "":
		err = im.read(im.JavaLog, im.readJavaLog)
	case im.Recording != "":
		err = im.openRecording()
	}
	if base := im.program.recorded; base != nil {
		defer base.Close() //nolint:errcheck // It was only read.
	}
	if err != nil {
		return err
	}
	header := im.program.header
	header.Leadfoot, header.Source = cmp.Or(header.Leadfoot, version.String()), recording.NoSource
	if im.Power != "" {
		if im.samples, err = newSpool(out.Dir()); err != nil {
			return err
		}
		defer im.samples.discard()
		if err := im.read(im.Power, im.readPower); err != nil {
			return err
		}
		if err := im.place(); err != nil {
			return err
		}
		header.Source, header.Meter = recording.Measured, &im.power.Meter
	}
	im.date(&header)

	w, err := recording.NewWriter(out, header)
	if err != nil {
		return err
	}
	if im.power != nil {
		err = im.writeSamples(w)
	}
	for _, each := range im.Warnings {
		w.Write(each)
	}
	return errors.Join(err, im.program.write(w), w.Close())
}
