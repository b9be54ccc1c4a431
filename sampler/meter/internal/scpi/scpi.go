// Package scpi reads the voltage and current of a bench supply, and simulates one. The supply feeds the board, so it
// is sent queries and nothing else.
package scpi

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/device"
)

// Channel matches the names of an output, such as CH2 and (@2). None of them can end a query and begin a command.
var Channel = regexp.MustCompile(`^(\w+|\(@\d+\))$`)

// The queries, in the order in which they are sent.
const (
	askIdentity = iota
	askVolts
	askAmps
)

const (
	// answerTime is how long a supply may take over a query.
	answerTime    = 3 * time.Second
	longestAnswer = 1024
)

// Opts says what to read.
type Opts struct {
	// Channel is empty for the output that is selected on the supply.
	Channel string
	Period  time.Duration
}

type meter struct {
	link     device.Link
	clock    device.Clock
	queries  [3]string
	period   time.Duration
	identity string

	// query is the one to send at due, or the one that was sent at asked if waiting is set.
	query      int
	waiting    bool
	due, asked recording.Time
	answer     []byte
	// The last reading was begun at began, and took so long.
	began    recording.Time
	took     time.Duration
	volts    float64
	readings int
}

// New asks what the supply is, and times a few readings.
func New(dial func() (device.Port, error), clock device.Clock, o Opts) (device.Device, error) {
	m := &meter{link: device.Link{Dial: dial}, clock: clock, queries: [3]string{"*IDN?", "MEAS:VOLT?", "MEAS:CURR?"}}
	if o.Channel != "" {
		m.queries[askVolts] += " " + o.Channel
		m.queries[askAmps] += " " + o.Channel
	}
	quickest := time.Hour
	for range 3 {
		before := m.readings
		done, err := device.RunUntil(m, clock, 4*answerTime, func() bool { return m.readings > before })
		if err == nil && !done {
			err = errors.New("it answers too slowly")
		}
		if err != nil {
			return nil, m.link.Drop(err)
		}
		quickest = min(quickest, m.took)
	}
	m.period = max(o.Period, quickest*5/4)
	return m, nil
}

func (m *meter) Describe() recording.Meter {
	// After the maker and the model come the serial number and the version.
	fields := strings.SplitN(m.identity, ",", 3)
	words := strings.FieldsFunc(strings.Join(fields[:min(2, len(fields))], " "), func(r rune) bool {
		return r == ' ' || !unicode.IsPrint(r)
	})
	return recording.Meter{
		Name:  fmt.Sprintf("%.60s supply", strings.Join(words, " ")),
		Scale: recording.Line{Gain: 1e-6}, SupplyScale: &recording.Line{Gain: 1e-6}, Period: m.period, TotalsOnly: true,
	}
}

func (m *meter) Due() recording.Time { return m.due }
func (m *meter) Close() error        { return m.link.Close() }

func (m *meter) Poll(out device.Output) error {
	fresh, err := m.link.Connect(m.clock.Now())
	if err != nil {
		return err
	}
	if fresh {
		m.query, m.waiting, m.answer = askIdentity, false, m.answer[:0]
	}
	if err := m.step(out); err != nil {
		return m.link.Drop(err) // Answers do not name their query, so only a new start is sure to be in step.
	}
	return nil
}

func (m *meter) step(out device.Output) error {
	if !m.waiting {
		if m.waiting, m.asked = true, m.clock.Now(); m.query == askVolts {
			m.began = m.asked
		}
		if _, err := m.link.Port.Write([]byte(m.queries[m.query] + "\n")); err != nil {
			return err
		}
	}
	m.link.Port.Wait(30 * time.Millisecond)
	var piece [256]byte
	n, err := m.link.Port.Read(piece[:])
	if err != nil {
		return err
	}
	m.answer = append(m.answer, piece[:n]...)
	for m.waiting && bytes.Contains(m.answer, []byte("\n")) {
		line, rest, _ := bytes.Cut(m.answer, []byte("\n"))
		if err := m.take(strings.TrimSpace(string(line)), out); err != nil {
			return err
		}
		m.answer = append(m.answer[:0], rest...)
	}
	if m.waiting && (m.clock.Now().Sub(m.asked) > answerTime || len(m.answer) > longestAnswer) {
		if m.query == askIdentity {
			return errors.New("it does not answer *IDN?; check host and its port, or dev and baud")
		}
		return fmt.Errorf("it does not answer %q; check channel in the supply's manual, or leave it out",
			m.queries[m.query])
	}
	return nil
}

// take uses one line from the supply.
func (m *meter) take(line string, out device.Output) error {
	value, err := strconv.ParseFloat(strings.TrimRight(line, "VA "), 64)
	switch {
	case line == "" || m.query == askIdentity && err == nil:
		return nil // A number is the late answer to an earlier query.
	case m.query == askIdentity:
		if m.identity != "" && line != m.identity {
			return errors.New("another instrument answers now")
		}
		m.identity, m.query = line, askVolts
	case err != nil || !(math.Abs(value) < 1000): // An instrument says 9.9E37 for no reading.
		return fmt.Errorf("it answers %q with %.40q, which is not a reading", m.queries[m.query], line)
	case m.query == askVolts:
		m.volts, m.query = value, askAmps
	default:
		now := m.clock.Now()
		out.Sample(recording.Sample{
			End: now, Window: now.Sub(m.asked), Raw: int64(math.Round(1e6 * value)),
			Aux: int64(math.Round(1e6 * m.volts)),
		})
		m.query, m.took, m.due = askVolts, now.Sub(m.began), m.began.Add(m.period)
		m.readings++
	}
	m.waiting = false
	return nil
}
