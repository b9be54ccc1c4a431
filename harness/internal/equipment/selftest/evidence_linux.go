package selftest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/analysis"
	"leadfoot/boards"
	"leadfoot/governor"
	"leadfoot/harness/internal/run"
	"leadfoot/internal/linux/mono"
	"leadfoot/internal/linux/sysfs"
	"leadfoot/internal/linux/underway"
	"leadfoot/recording"
	"leadfoot/sampler/meter"
)

const (
	noMeter  = "none"
	restTime = time.Second
)

// evidence is all that the checks go by.
type evidence struct {
	board recording.Board
	// loaded is the run with the load and the collections. free and capped time some work without
	// and with a cap. A run is nil if it was not made. failure says why, if it should have been.
	loaded, free, capped *observation
	failure              error
	// noCap says why no cap was tried, or is empty.
	noCap string
	// noOwnMeter says why the board's own meter could not stand in for a named one.
	noOwnMeter error
	// second is nil without a second meter.
	second *readings
	// changed names the frequency settings that are not as they were before.
	changed []string
}

// An observation is one run, as the program, the recording and the analyser tell of it.
type observation struct {
	log    programLog
	report *analysis.Report
	// meter is nil without one.
	meter  *readings
	rests  []recording.Idle
	health []recording.Health
}

// readings is what one meter gave. It is a sink for one goroutine.
type readings struct {
	about    recording.Meter
	samples  recording.Samples
	warnings []recording.Warning
}

func (r *readings) Write(e recording.Event) {
	switch e := e.(type) {
	case recording.Samples:
		r.samples = append(r.samples, e...)
	case recording.Warning:
		r.warnings = append(r.warnings, e)
	}
}

// A plan is the runs, as far as they are known to be possible.
type plan struct {
	run.Options
	secondMeter string
	board       recording.Board
	// cpus has one CPU of each domain, and capKHz is a step that every domain can reach.
	cpus   []int
	capKHz int
	noCap  string
	// noOwnMeter is as in [evidence].
	noOwnMeter error
}

// newPlan refuses options that make no sense, before anything is touched.
func newPlan(o Options) (*plan, error) {
	p := &plan{secondMeter: o.SecondMeter, Options: run.Options{
		Command: programCommand(playLoad, nil), Root: o.Root, Meter: o.Meter,
		// Only the collections that the program forces may run.
		Env: []string{"GOGC=off", "GOMEMLIMIT=off"},
	}}
	if !strings.HasPrefix(o.Board, "sim:") {
		p.Board = o.Board
	}
	if boards.HasDeviceTree(o.Root) && underway.Any(o.Root) {
		return nil, errors.New("a run is under way on this board, and the self-test would spoil it; " +
			"wait for it to end, or stop it")
	}
	if p.Meter == "" {
		p.Meter, p.noOwnMeter = p.ownMeter()
	}
	setup, err := run.Prepare(p.Options)
	if err != nil {
		return nil, err
	}
	if o.SecondMeter != "" {
		if p.Meter == noMeter {
			return nil, errors.New("--second-meter is compared with the first; name that with --meter")
		}
		if _, err := meter.Inspect(o.SecondMeter); err != nil {
			return nil, err
		}
	}
	// A user may have written the profile's title, which stands in for a machine's missing name.
	if p.board = setup.Machine.Describe(); p.board.Model == setup.Machine.Profile().Title {
		p.board.Model = ""
	}
	p.noCap = p.chooseCap()
	return p, nil
}

// ownMeter returns the meter that a run would use unasked, or else none. The error says why the
// board's own meter cannot be opened.
func (p *plan) ownMeter() (string, error) {
	setup, err := run.Prepare(run.Options{Command: p.Command, Root: p.Root, Board: p.Board})
	if err != nil || cmp.Or(setup.Meter, noMeter) == noMeter {
		return noMeter, nil
	}
	m, err := meter.Open(setup.Meter, meter.Options{Root: p.Root})
	if err != nil {
		return noMeter, err
	}
	return setup.Meter, m.Stop()
}

// chooseCap returns why there can be no cap, or "".
func (p *plan) chooseCap() string {
	for _, d := range p.board.Domains {
		if len(d.StepsKHz) < 2 || len(d.CPUs) == 0 {
			continue
		}
		if unix.Access(policyDir(p.Root, d).Path("scaling_max_freq"), unix.W_OK) != nil {
			return "this user may not set the frequency. Run it again with sudo"
		}
		p.cpus, p.capKHz = append(p.cpus, d.CPUs[0]), max(p.capKHz, d.StepsKHz[0])
	}
	if p.capKHz == 0 {
		return "this machine has no cpufreq with a choice of frequencies"
	}
	// With the clock at its top, the load is a square wave and a cap has something to lower.
	if governor.CheckSwitch(p.Root, "performance", p.board.Domains) == nil {
		p.Governor = "performance"
	}
	return ""
}

func policyDir(root string, d recording.Domain) sysfs.Dir {
	return sysfs.Root(root).Sub(sysfs.CPUDir, "cpufreq", fmt.Sprint("policy", d.ID))
}

// settings reads what a run may change, by the names of the files.
func (p *plan) settings() map[string]string {
	all := map[string]string{}
	for _, d := range p.board.Domains {
		dir := policyDir(p.Root, d)
		for _, name := range []string{"scaling_governor", "scaling_min_freq", "scaling_max_freq"} {
			all[dir.Name()+"/"+name] = dir.Text(name)
		}
	}
	return all
}

// gather makes the runs. Each puts the board back by itself, however it ends.
func (p *plan) gather(ctx context.Context) *evidence {
	e := &evidence{board: p.board, noCap: p.noCap, noOwnMeter: p.noOwnMeter}
	before := p.settings()
	if e.failure = p.runLoad(ctx, e); e.failure == nil && p.noCap == "" {
		e.failure = p.runSpeeds(ctx, e)
	}
	// The kernel applies a limit a little after it is written.
	for deadline := mono.Now().Add(2 * time.Second); !maps.Equal(before, p.settings()) && mono.Now() < deadline; {
		time.Sleep(10 * time.Millisecond)
	}
	for name, value := range p.settings() {
		if value != before[name] {
			e.changed = append(e.changed, fmt.Sprintf("%s was %s, and is %s", name, before[name], value))
		}
	}
	return e
}

func (p *plan) runLoad(ctx context.Context, e *evidence) (err error) {
	if p.secondMeter != "" {
		second, openErr := meter.Open(p.secondMeter, meter.Options{Root: p.Root})
		if openErr != nil {
			return openErr
		}
		e.second = &readings{about: second.Description()}
		second.Start(e.second)
		defer func() { err = errors.Join(err, second.Stop()) }()
	}
	o := p.Options
	o.Idle = restTime
	if p.noCap == "" {
		o.Policy = fmt.Sprintf("cap:%dkHz", p.capKHz)
	}
	e.loaded, err = observe(ctx, o)
	return err
}

// runSpeeds reads no meter, because its reader would take time from the work.
func (p *plan) runSpeeds(ctx context.Context, e *evidence) (err error) {
	o := p.Options
	o.Command, o.Meter = programCommand(onlyTime, p.cpus), noMeter
	if e.free, err = observe(ctx, o); err != nil {
		return err
	}
	o.Command, o.Policy = programCommand(holdCap, p.cpus), fmt.Sprintf("always:%dkHz", p.capKHz)
	e.capped, err = observe(ctx, o)
	return err
}

// observe makes one run in memory, and analyses it.
func observe(ctx context.Context, o run.Options) (*observation, error) {
	// The program's log is far smaller than a pipe's buffer.
	log, stdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }() // It is only read.
	var stored bytes.Buffer
	o.Stdout, o.Output = stdout, &stored
	result, err := run.Run(ctx, o, nil)
	if err := errors.Join(err, stdout.Close()); err != nil {
		return nil, err
	}
	seen := &observation{}
	if result.Status != 0 {
		return nil, fmt.Errorf("the test's own program ended with status %d", result.Status)
	}
	if err := json.NewDecoder(log).Decode(&seen.log); err != nil {
		return nil, fmt.Errorf("reading what the test's own program did: %w", err)
	}
	f, err := recording.NewFile(bytes.NewReader(stored.Bytes()), int64(stored.Len()))
	if err == nil {
		err = seen.read(f)
	}
	if err != nil {
		return nil, err
	}
	return seen, nil
}

func (o *observation) read(f *recording.File) (err error) {
	if o.report, err = analysis.Analyze(f); err != nil {
		return err
	}
	if o.rests, err = recording.All[recording.Idle](f); err != nil {
		return err
	}
	if o.health, err = recording.All[recording.Health](f); err != nil || o.report.Origin.Header.Meter == nil {
		return err
	}
	o.meter = &readings{about: *o.report.Origin.Header.Meter}
	for _, w := range o.report.Warnings {
		if strings.HasPrefix(w.Code, "meter_") {
			o.meter.Write(w)
		}
	}
	for samples, err := range recording.Events[recording.Samples](f) {
		if err != nil {
			return err
		}
		o.meter.Write(samples)
	}
	return nil
}
