package scpi

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A Simulator answers as a Rigol DP832 does, which has three outputs.
type Simulator struct {
	// Volts and Amps are what the outputs deliver.
	Volts, Amps [3]float64

	mu       sync.Mutex
	selected int
	commands []string
}

var (
	measurement = regexp.MustCompile(`^MEAS(?:URE)?:(VOLT|CURR|POWE)[A-Z]*\?(?: CH([123]))?$`)
	selection   = regexp.MustCompile(`^INST(?:RUMENT)?:(?:NSEL|NSELECT) ([123])$`)
)

// Commands returns what it was sent that was not a query.
func (s *Simulator) Commands() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.commands)
}

// Answer returns the answer to a line. As a real instrument does, it says nothing to what it does not know.
func (s *Simulator) Answer(line string) (answer string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for unit := range strings.SplitSeq(strings.ToUpper(line), ";") {
		unit = strings.TrimLeft(strings.TrimSpace(unit), ":")
		if header, _, _ := strings.Cut(unit, " "); !strings.HasSuffix(header, "?") {
			s.commands = append(s.commands, unit)
		}
		if m := selection.FindStringSubmatch(unit); m != nil {
			s.selected = int(m[1][0] - '1')
		}
		if m := measurement.FindStringSubmatch(unit); m != nil {
			n := s.selected
			if m[2] != "" {
				n = int(m[2][0] - '1')
			}
			values := map[string]float64{"VOLT": s.Volts[n], "CURR": s.Amps[n], "POWE": s.Volts[n] * s.Amps[n]}
			answer += fmt.Sprintf("%.4f\n", values[m[1]])
		}
		answer += map[string]string{
			"*IDN?": "RIGOL TECHNOLOGIES,DP832,DP8C000000001,00.01.14\n", "*OPC?": "1\n", "SYST:BEEP:STAT?": "OFF\n",
		}[unit]
	}
	return answer
}

// Serve answers the lines of one connection until it ends.
func (s *Simulator) Serve(conn io.ReadWriter) {
	for lines := bufio.NewScanner(conn); lines.Scan(); {
		if _, err := io.WriteString(conn, s.Answer(lines.Text())); err != nil {
			return
		}
	}
}
