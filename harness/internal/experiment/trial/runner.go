// Package trial is what an experiment and a runner say to each other. The experiment, which is the asking side,
// makes each trial in these steps:
//
//	t, err := runner.Prepare(ctx, request)
//	err = t.Start()
//	// For a service: wait until it is ready, t.Mark the start and the end of its load, and t.Stop it.
//	result, err := t.Finish()
//
// All arguments and results are plain data, so a runner may pass them to another machine. What belongs to a
// machine, such as its meter and the program's standard input, is given to the runner when it is made.
package trial

import (
	"context"
	"errors"
	"fmt"
	"time"

	"leadfoot/recording"
)

// A Runner makes trials, one at a time.
type Runner interface {
	// Board describes the board on which the trials run.
	Board() recording.Board
	// Check takes a request for each arm, the baseline first, and reports any that cannot run. It starts nothing.
	Check(arms []Request) (Setup, error)
	// Prepare runs the request's prepare command. Unless that fails, the caller must finish the trial. When ctx
	// ends, so does the program.
	Prepare(ctx context.Context, r Request) (Trial, error)
}

// ErrSuspended is the error of a trial that lost its settings because Leadfoot was stopped. It can be made again.
var ErrSuspended = errors.New("the run was given up while Leadfoot was stopped")

// ErrAbandoned is the cause with which a trial's context ends when the asking side is gone. The program then has
// only [AbandonedGrace] to exit, so that the board's settings are soon put back.
var ErrAbandoned = errors.New("nobody waits for this run any more")

// AbandonedGrace is the time between SIGTERM and SIGKILL for a run that was abandoned.
const AbandonedGrace = time.Second

// A Trial is one run that a [Runner] has prepared. All methods but Finish need a successful Start.
type Trial interface {
	// Start lets the board cool, and returns when the program is about to run.
	Start() error
	// Printed returns the end of the program's output so far.
	Printed() []byte
	// Mark records the start or the end of a load. Its time is on the caller's clock.
	Mark(recording.LoadMark)
	// Ending is closed when the program has exited or has been told to stop.
	Ending() <-chan struct{}
	// Stop tells the program to stop.
	Stop()
	// Finish waits for the program, and runs the cleanup command. An error means that the experiment cannot go
	// on. A program that fails is not an error.
	Finish() (Result, error)
}

// A Request describes one trial.
type Request struct {
	// Program is the program's name in a suite.
	Program string
	// Arm is the arm's name. Round counts from 1, and is zero in the warm-up.
	Arm   string
	Round int
	// Seed drives whatever is random in the run.
	Seed    uint64
	Command []string
	// GoTest is nil unless the command runs Go benchmarks for "leadfoot bench".
	GoTest *GoTest
	// Env holds KEY=VALUE settings for the program alone.
	Env []string
	// Policy and the kernel's Governor, unless empty, replace the runner's own.
	Policy, Governor string
	// GCTrace turns gctrace on, even if the runner would leave it off.
	GCTrace bool
	// CollectorWaits asks for a replay at each of these waiting shares. See [Setup].
	CollectorWaits []float64

	// Prepare and Cleanup are shell commands for before and after the run.
	Prepare, Cleanup string
	// Timeout, unless zero, limits the run and each of those commands.
	Timeout time.Duration
	// The run waits up to CoolWait for a real board to cool to CoolC. A zero CoolC is a little above the board's
	// temperature before the runner's first trial.
	CoolC    float64
	CoolWait time.Duration
}

// ShellEnv returns the variables for the user's shell commands. They do not get Env, because it would also change
// a load generator that is written in Go.
func (r Request) ShellEnv() []string {
	return []string{"LEADFOOT_PROGRAM=" + r.Program, "LEADFOOT_ARM=" + r.Arm, fmt.Sprint("LEADFOOT_ROUND=", r.Round)}
}

// A Setup is what must stay the same for trials to be comparable.
type Setup struct {
	Board, Meter, Observers string
	// Shared lists, as KEY=VALUE, the policy and the GC settings that hold unless an arm sets its own.
	Shared []string
	// CollectorWaits lists the waiting shares at which the trials should be replayed. It is empty unless an arm
	// has a policy on a simulated board.
	CollectorWaits []float64
	// Programs holds the digest of each command's file by its name, and Input that of standard input if it has
	// data. Both are empty if there is a prepare command, which may well build the program or write its input.
	Programs map[string]string
	Input    string
}

// An End says why a run ended.
type End string

// A program exits by itself, is stopped by the asking side, or reaches its timeout.
const (
	Exited   End = "exited"
	Stopped  End = "stopped"
	TimedOut End = "timed out"
)

// A Result is all that a trial produced.
type Result struct {
	End End
	// Status is the program's exit status, and Signal names the signal that ended it, if one did.
	Status int
	Signal string
	// Failure, unless empty, is the runner's reason why the trial must not count.
	Failure string
	// Operations is the work that the runner counted itself, or zero.
	Operations float64
	// Timings has one for each benchmark of a [GoTest] that ran.
	Timings []Timing
	// Printed is the end of the program's output.
	Printed []byte
	// Recording is a whole recording. Replays holds another for each of the request's CollectorWaits.
	Recording []byte
	Replays   [][]byte
	// ProgramDigest is that of the command's file after the prepare command.
	ProgramDigest string
	// Cooled is how long the run waited for the board to cool. Warm is set if the board had not cooled by then.
	Cooled time.Duration
	Warm   bool
}

// TimeoutError says that a run or a shell command reached the request's Timeout.
func (r Request) TimeoutError() error {
	return fmt.Errorf("it was not done within --timeout %v", r.Timeout)
}
