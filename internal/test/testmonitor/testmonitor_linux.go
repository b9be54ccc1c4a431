// Package testmonitor has what the tests and the soak of "leadfoot monitor" share: a serial meter of known
// power that can be unplugged, a service that counts its own cycles, and a reader of metrics.
package testmonitor

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/mono"
)

// ServiceDir is the service's source, relative to the top of the repository.
const ServiceDir = "internal/test/testmonitor/testdata/service"

// MeterPeriod is the time between the meter's readings.
const MeterPeriod = 10 * time.Millisecond

// MeterSpec names the meter that [Plug] puts at a path.
func MeterSpec(path string) string { return "serial:columns=us+watts,dev=" + path }

// Plug puts a meter at a path until unplug is called. watts gives the mean power of each period.
func Plug(path string, watts func() float64) (unplug func() error, err error) {
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	raw := &unix.Termios{Cflag: unix.CS8}
	raw.Cc[unix.VMIN] = 1
	err = errors.Join(err, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0), unix.IoctlSetTermios(fd, unix.TCSETS, raw),
		os.Symlink(fmt.Sprint("/dev/pts/", number), path))
	if err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	stop := make(chan struct{})
	go func() {
		for began, at := mono.Now(), MeterPeriod; ; at += MeterPeriod {
			select {
			case <-stop:
				return
			case <-time.After(began.Add(at).Sub(mono.Now())):
			}
			// A line that nobody reads is lost, as a real meter's is.
			_, _ = unix.Write(fd, fmt.Appendf(nil, "%d,%.4f\r\n", uint32(at.Microseconds()), watts()))
		}
	}()
	return func() error {
		stop <- struct{}{}
		return errors.Join(os.Remove(path), unix.Close(fd))
	}, nil
}

// A Service is a running process of the program in [ServiceDir].
type Service struct {
	*exec.Cmd
	// Cycles is the runtime's own count.
	Cycles int64
	in     io.WriteCloser
	out    io.Reader
}

// StartService returns once the program runs.
func StartService(program string, args ...string) (s *Service, err error) {
	s = &Service{Cmd: exec.Command(program, args...)}
	if s.in, err = s.StdinPipe(); err != nil {
		return nil, err
	}
	if s.out, err = s.StdoutPipe(); err != nil {
		return nil, err
	}
	if err = s.Start(); err == nil {
		_, err = fmt.Fscanln(s.out, &s.Cycles)
	}
	return s, err
}

// Collect returns when the service has run so many more cycles.
func (s *Service) Collect(cycles int) error {
	fmt.Fprintln(s.in, cycles)
	_, err := fmt.Fscanln(s.out, &s.Cycles)
	return err
}

// Stop ends the service.
func (s *Service) Stop() error { return errors.Join(s.in.Close(), s.Wait()) }

// Scrape returns the text at a URL, and each metric's last value by its name without the labels.
func Scrape(url string) (text string, values map[string]float64, err error) {
	response, err := http.Get(url)
	if err != nil {
		return "", nil, err
	}
	body, err := io.ReadAll(response.Body)
	if err = errors.Join(err, response.Body.Close()); err != nil || response.StatusCode != http.StatusOK {
		return "", nil, errors.Join(err, fmt.Errorf("%s: %s", url, response.Status))
	}
	values = map[string]float64{}
	for line := range strings.Lines(string(body)) {
		if name, _, ok := strings.Cut(line, "{"); ok && line[0] != '#' {
			value := strings.TrimSpace(line[strings.LastIndex(line, " "):])
			if values[strings.TrimPrefix(name, "leadfoot_")], err = strconv.ParseFloat(value, 64); err != nil {
				return "", nil, err
			}
		}
	}
	return string(body), values, nil
}

// StartMonitor starts a command line of "leadfoot monitor", and returns the URL of its metrics. It calls
// told with each line that the monitor prints. wait returns when the monitor has ended.
func StartMonitor(cmd *exec.Cmd, told func(line string)) (url string, wait func() error, err error) {
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", nil, err
	}
	lines := bufio.NewScanner(stderr)
	lines.Scan()
	told(lines.Text())
	_, url, _ = strings.Cut(lines.Text(), "Serving ")
	if url, _, _ = strings.Cut(url, ". "); url == "" {
		return "", nil, errors.Join(errors.New(lines.Text()), cmd.Wait())
	}
	ended := make(chan struct{})
	go func() {
		for lines.Scan() {
			told(lines.Text())
		}
		close(ended)
	}()
	return url, func() error { <-ended; return cmd.Wait() }, nil
}
