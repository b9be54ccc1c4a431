package remote

import (
	"bytes"
	"encoding/gob"
	"errors"
	"io/fs"
	"reflect"
	"slices"
	"syscall"

	"leadfoot/harness/internal/equipment/doctor"
	"leadfoot/harness/internal/experiment/trial"
	"leadfoot/harness/internal/run"
	"leadfoot/harness/internal/run/launch"
	"leadfoot/recording"
	"leadfoot/sampler/metrics"
)

// An operation is what one side asks of the other. Both sides are the same build, so the numbers may change.
type operation int

const (
	// opClock is also the heartbeat.
	opClock operation = iota
	// opClaim takes the board for this link alone.
	opClaim
	// opBegin starts a stretch of work, which opCancel interrupts.
	opBegin
	opCancel

	// opSync has the board write out what its files still lack.
	opSync
	opExists
	opInputDigest
	// opStore asks for a copy's path. If that comes back empty, opPiece sends the content.
	opStore
	opPiece

	// These are the methods of a runner and its trial.
	opRunner
	opCheckArms
	opPrepare
	opStart
	opPrinted
	opMark
	opEnding
	opStop
	opFinish

	opCheck
	opDryRun
	opRun
	opStdin
	opSignal
	opDoctor
	opPulses

	// The board asks for these.
	opStdout
	opStderr
)

// A question holds the arguments of any operation.
type question struct {
	Op   operation
	Data []byte
	// Name is a file's, and Digest and Size describe its content.
	Name, Digest string
	Size         int64
	Wait, AsRoot bool
	Options      options
	Runner       int
	Requests     []trial.Request
	Mark         recording.LoadMark
	Signal       syscall.Signal
	Doctor       doctor.Options
}

// An answer holds the results of any operation.
type answer struct {
	Failure *failure
	// At is when the question arrived, on the board's clock.
	At       recording.Time
	Yes      bool
	Text     string
	Data     []byte
	Runner   int
	Board    recording.Board
	Setup    trial.Setup
	Trial    trial.Result
	Run      run.Result
	Progress *run.Progress
	Pulses   []recording.Pulse
}

// A failure is an error from the other side.
type failure struct {
	Text string
	// Kinds holds the text of each of knownErrors that it is.
	Kinds []string
}

var knownErrors = []error{launch.ErrNotFound, launch.ErrNotExecutable, fs.ErrPermission, errFull}

var errFull = errors.New("the disk is full")

func newFailure(err error) *failure {
	if err == nil {
		return nil
	}
	f := &failure{Text: err.Error()}
	for _, known := range knownErrors {
		if errors.Is(err, known) {
			f.Kinds = append(f.Kinds, known.Error())
		}
	}
	return f
}

func (f *failure) Error() string { return f.Text }

func (f *failure) Unwrap() (kinds []error) {
	for _, known := range knownErrors {
		if slices.Contains(f.Kinds, known.Error()) {
			kinds = append(kinds, known)
		}
	}
	return kinds
}

// options is what can be sent of [run.Options].
type options struct {
	Plain, Metrics []byte
	// Stdin is the path on the board of a runner's standard input, or empty.
	Stdin string
	// SameOutput is set if standard output and standard error lead to one place, where their order matters.
	SameOutput bool
}

// plainFields lists the fields that are data, and not files or callbacks. A new option is thereby sent too.
func plainFields(o *run.Options) (fields []reflect.Value) {
	for _, field := range reflect.ValueOf(o).Elem().Fields() {
		switch field.Kind() {
		case reflect.Pointer, reflect.Interface, reflect.Func, reflect.Chan:
		default:
			fields = append(fields, field)
		}
	}
	return fields
}

func encodeOptions(o run.Options) (sent options, err error) {
	var plain bytes.Buffer
	encoder := gob.NewEncoder(&plain)
	for _, field := range plainFields(&o) {
		if err := encoder.EncodeValue(field); err != nil {
			return sent, err
		}
	}
	if sent.Plain = plain.Bytes(); o.Metrics != nil {
		sent.Metrics, err = o.Metrics.MarshalBinary()
	}
	return sent, err
}

func (sent options) decode() (o run.Options, err error) {
	decoder := gob.NewDecoder(bytes.NewReader(sent.Plain))
	for _, field := range plainFields(&o) {
		if err := decoder.DecodeValue(field); err != nil {
			return o, err
		}
	}
	if sent.Metrics != nil {
		o.Metrics = new(metrics.Set)
		err = o.Metrics.UnmarshalBinary(sent.Metrics)
	}
	return o, err
}
