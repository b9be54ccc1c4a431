package harness

import (
	"leadfoot/harness/internal/equipment/doctor"
	"leadfoot/harness/internal/run"
	"leadfoot/harness/internal/run/launch"
)

type (
	// Options describes one run. It needs Output, and either Command or PID.
	Options = run.Options
	// Result says how a run's program ended.
	Result = run.Result
	// Progress is a rough account of a run that is under way.
	Progress = run.Progress
	// DoctorOptions says what [Doctor] examines.
	DoctorOptions = doctor.Options
)

// Errors of [Run] and [Check] for a command that does not start.
var (
	ErrNotFound      = launch.ErrNotFound
	ErrNotExecutable = launch.ErrNotExecutable
)
