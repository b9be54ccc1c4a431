package load

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"regexp"
	"strings"
	"time"

	"leadfoot/harness/internal/experiment/shell"
)

// Ready is a test of whether a service is ready for its load.
type Ready struct {
	// One of address, line and command is set. page goes with address.
	address string
	page    *url.URL
	line    *regexp.Regexp
	command string
}

var hostAndPort = regexp.MustCompile(`^(?:tcp:/*)?((?:[\w.-]*|\[[0-9a-fA-F:]+\]):\d+)$`)

// ParseReady reads an http URL, HOST:PORT, log:REGEXP or a shell command.
func ParseReady(spec string) (r Ready, err error) {
	pattern, isLog := strings.CutPrefix(spec, "log:")
	switch address := hostAndPort.FindStringSubmatch(spec); {
	case strings.TrimSpace(spec) == "":
		err = errors.New("say how to tell that the service is ready: " +
			"an http URL, HOST:PORT, log:REGEXP or a command that exits 0")
	case isLog:
		r.line, err = regexp.Compile("(?m)" + pattern)
	case strings.HasPrefix(spec, "http://"):
		if r.page, err = url.Parse(spec); err == nil {
			r.address = net.JoinHostPort(r.page.Hostname(), cmp.Or(r.page.Port(), "80"))
		}
	case strings.HasPrefix(spec, "https://"):
		err = errors.New("https is not supported; give HOST:PORT, or a command such as 'curl -fs URL'")
	case address != nil:
		r.address = address[1]
	default:
		r.command = spec
	}
	if err != nil {
		return r, fmt.Errorf("--ready: %w", err)
	}
	return r, nil
}

// CheckUnused fails if something already listens where the service will, since that
// would take the load in the service's place.
func (r Ready) CheckUnused(ctx context.Context) error {
	if r.address == "" || (Ready{address: r.address}).ask(ctx) != nil {
		return nil
	}
	return fmt.Errorf("something is already listening on %s; stop it, because each run starts the service afresh",
		r.address)
}

// wait returns once the service is ready, or else with the last reason why it
// was not when ctx ended. printed returns the service's output.
func (r Ready) wait(ctx context.Context, env []string, printed func() []byte) error {
	const every = 25 * time.Millisecond
	var last error
	for {
		var err error
		switch {
		case r.address != "":
			err = r.ask(ctx)
		case r.command != "":
			err = shell.Run(ctx, r.command, env, io.Discard)
		case !r.line.Match(printed()):
			err = errors.New("it printed no line that matches")
		}
		if err == nil {
			return nil
		}
		if last == nil || ctx.Err() == nil {
			last = err
		}
		select {
		case <-ctx.Done():
			return last
		case <-time.After(every):
		}
	}
}

// ask sends a request and reads only the status. Linking net/http would make
// every helper process larger, the governor among them.
func (r Ready) ask(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", r.address)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	if r.page == nil {
		return nil
	}
	if _, err := fmt.Fprintf(conn, "GET %s HTTP/1.0\r\nHost: %s\r\n\r\n", r.page.RequestURI(),
		r.page.Host); err != nil {
		return err
	}
	var version string
	var status int
	if _, err := fmt.Fscan(bufio.NewReader(io.LimitReader(conn, 1024)), &version, &status); err != nil {
		return fmt.Errorf("%s gave no HTTP answer: %w", r.page, err)
	}
	if status < 200 || status >= 400 {
		return fmt.Errorf("%s answered with status %d", r.page, status)
	}
	return nil
}
