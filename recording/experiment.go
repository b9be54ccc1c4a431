package recording

import "time"

const (
	kindTrial kind = 144 + iota
	kindLoadMark
)

// Trial says which run of an experiment a recording is, and how it went.
type Trial struct {
	// Plan identifies the experiment's plan.
	Plan string `json:"plan"`
	Arm  string `json:"arm"`
	// Program is the program's name in a suite.
	Program string `json:"program,omitempty"`
	// Round counts from 1.
	Round int `json:"round"`
	// Job is zero unless the round was run by itself, as one of several jobs.
	Job Job `json:"job,omitzero"`
	// Failure says why the run does not count, and is empty for a run that succeeded.
	Failure string `json:"failure,omitempty"`
	// Output holds the end of what a failed run printed, in old recordings only.
	// It can hold secrets, so it is now kept in a private file.
	Output string `json:"output,omitempty"`
	// TimedOut is set if the failure was to take too long.
	TimedOut bool `json:"timed_out,omitempty"`
	// ProgramDigest is a digest of the command's file as the run found it, or empty if
	// it could not be read.
	ProgramDigest string `json:"program_digest,omitempty"`
	// Operations is the count that the work reported, or zero. If it is a sum
	// over several Go benchmarks, Iterations holds each one's part.
	Operations float64   `json:"operations,omitempty"`
	Iterations []float64 `json:"iterations,omitempty"`
	// Figures are the other numbers that the work reported.
	Figures []Figure `json:"figures,omitempty"`
	// Cooled is how long the run waited for the board to cool, and Warm is set
	// if it then started without the board having done so.
	Cooled time.Duration `json:"cooled_ns,omitempty"`
	Warm   bool          `json:"warm,omitempty"`
}

// A Job is one attempt at a round of an experiment that several boards share.
type Job struct {
	// Host names the board, and ID tells this attempt from any other.
	Host string `json:"host"`
	ID   string `json:"id"`
}

// A Figure is a named number that a load or a batch job printed, such as a latency.
type Figure struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
	// Unit is "s" for seconds, "B" for bytes, "fraction" for what was printed as a percentage, or empty.
	Unit string `json:"unit,omitempty"`
}

func (Trial) kind() kind { return kindTrial }

// A LoadMark is the instant at which the load on a service began or ended, or a benchmark's timer started or stopped.
type LoadMark struct {
	At    Time `json:"at_ns"`
	Ended bool `json:"ended,omitempty"`
	// Timed is set only where a timer stopped. It is the share of the time since the mark before in which the timer
	// ran, which is less than 1 if that time has brief stops.
	Timed float64 `json:"timed,omitempty"`
}

func (LoadMark) kind() kind { return kindLoadMark }
