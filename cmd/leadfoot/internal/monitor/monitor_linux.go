package monitor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"leadfoot/analysis"
	"leadfoot/recording"
)

// A Follower observes a service, as harness.Follower does.
type Follower interface {
	Name() string
	Source() recording.Source
	Follow(ctx context.Context, sink recording.Sink, notify func(message string)) error
}

// Options says where the figures and the recordings go.
type Options struct {
	// Listen is the address of the server, as HOST:PORT. Without a host it is 127.0.0.1.
	Listen string
	// Keep is the folder for recordings, or is empty. They never take more than KeepBytes.
	Keep      string
	KeepBytes int64
	// Print shows the user one message. Its calls do not overlap.
	Print func(message string)
}

// advanceEvery is how often events are counted and kept when nobody asks for the figures.
const advanceEvery = 5 * time.Second

// Run follows the service until ctx is done.
func Run(ctx context.Context, f Follower, o Options) error {
	notices := &notices{print: o.Print}
	listener, err := listen(o.Listen)
	if err != nil {
		return err
	}
	defer listener.Close() //nolint:errcheck // The server has closed it, if it got that far.

	figures := newFigures(f.Name(), f.Source(), notices.tell)
	var pieces analysis.CounterOptions
	if o.Keep != "" {
		folder, err := openFolder(o.Keep, o.KeepBytes, notices.tell, figures.keeping())
		if err != nil {
			return err
		}
		defer folder.close()
		pieces = analysis.CounterOptions{Keep: folder.create, PieceBytes: folder.pieceBytes()}
	}
	figures.begin(pieces)

	server := newServer(figures.registry)
	ctx, stop := context.WithCancel(ctx)
	var working sync.WaitGroup
	var serveErr error
	working.Go(func() {
		defer stop()
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			serveErr = fmt.Errorf("serving metrics: %w", err)
		}
	})
	working.Go(func() {
		tick := time.NewTicker(advanceEvery)
		defer tick.Stop()
		for {
			select {
			case <-tick.C:
				figures.advance()
			case <-ctx.Done():
				return
			}
		}
	})
	notices.tell(fmt.Sprintf("Serving http://%s/metrics. %s", listener.Addr(), sourceNotes[f.Source()]))
	err = f.Follow(ctx, figures, notices.tell)
	stop()
	err = errors.Join(err, server.Close())
	working.Wait()
	if totals := figures.end(); err == nil {
		notices.tell(summary(totals, f.Source()))
	}
	return errors.Join(err, serveErr)
}

var sourceNotes = map[recording.Source]string{
	recording.Measured:  "Joules are measured.",
	recording.Simulated: "Joules are simulated; name a meter with --meter to measure them.",
	recording.NoSource:  "There is no meter, so there are no joules.",
}

func summary(t analysis.Totals, source recording.Source) string {
	if source == recording.NoSource {
		return fmt.Sprintf("Stopped after %d cycles.", t.Cycles)
	}
	return fmt.Sprintf("Stopped after %d cycles, which cost %.3f J of the board's %.3f J (%s).",
		t.Cycles, t.GCCostJ, t.EnergyJ, source)
}

func listen(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("--listen %q is not an address; write it as HOST:PORT, such as 127.0.0.1:9876", address)
	}
	if host == "" {
		host = "127.0.0.1"
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(host, port))
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("the port of %s is already in use, perhaps by another monitor; "+
			"stop that program, or choose another port with --listen", address)
	} else if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return listener, nil
}

func newServer(registry *prometheus.Registry) *http.Server {
	const timeout = 10 * time.Second
	paths := http.NewServeMux()
	// The answer is a few kilobytes, and a compressor would need a megabyte.
	paths.Handle("GET /metrics", promhttp.HandlerFor(registry,
		promhttp.HandlerOpts{DisableCompression: true, MaxRequestsInFlight: 16}))
	return &http.Server{
		Handler: paths, MaxHeaderBytes: 16 << 10,
		ReadTimeout: timeout, WriteTimeout: timeout, IdleTimeout: 2 * time.Minute,
	}
}

// notices prints messages, and leaves out one that only repeats the last.
type notices struct {
	print func(string)
	mu    sync.Mutex
	last  string
}

func (n *notices) tell(message string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if message != n.last {
		n.last = message
		n.print(message)
	}
}
