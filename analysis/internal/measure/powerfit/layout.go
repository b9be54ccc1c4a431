package powerfit

import (
	"math"
	"slices"

	"leadfoot/analysis/internal/measure/cpuuse"
	"leadfoot/analysis/internal/measure/observed"
	"leadfoot/recording"
)

// The model's coefficients, in watts. These come first, once each.
const (
	termIdle   = iota
	termDrift  // of idle power, over the run's length
	termOthers // for each core that other processes keep busy
	termAwake  // while any core of a board with several domains is busy
	boardTerms
)

// These follow for each state: a domain at a frequency.
const (
	termClock  = iota // idle power's dependence on the frequency
	termFirst         // while a core is busy
	termSecond        // while two are, which lets power bend with their number
	termCore          // for each busy core
	termExtra         // for each of them that collects
	stateTerms
)

// levels is how many frequencies of one domain are told apart. Some drivers
// report a different frequency at each look.
const levels = 24

type clock struct{ domain, kHz int }

type state struct {
	domain int
	// speed is the frequency as a part of the domain's highest.
	speed float64
}

// A layout is what the fit knows before it sees a reading.
type layout struct {
	// run and use are of one part of the run.
	run *observed.Run
	use *cpuuse.Use

	domains    int
	cpuDomain  []int
	states     []state
	stateOf    map[clock]int
	firstState []int
}

// in returns the layout for another part of the run.
func (l layout) in(run *observed.Run, use *cpuuse.Use) *layout {
	l.run, l.use = run, use
	return &l
}

func (l *layout) terms() int { return boardTerms + stateTerms*len(l.states) }

func stateTerm(state, term int) int { return boardTerms + stateTerms*state + term }

func (l *layout) domainOf(cpu int) int {
	if cpu < 0 || cpu >= len(l.cpuDomain) {
		return 0
	}
	return l.cpuDomain[cpu]
}

// mostDomains is the number of domains that get terms of their own. A machine
// with more has a domain for each of many like cores, and is fitted as one.
const mostDomains = 4

func (l *layout) findStates() {
	domains := l.run.File.Header.Board.Domains
	l.stateOf = map[clock]int{}
	if len(domains) == 0 || len(domains) > mostDomains {
		l.domains, l.states, l.firstState = 1, []state{{0, 1}}, []int{0}
		return
	}
	l.domains = len(domains)
	for d, domain := range domains {
		for _, cpu := range domain.CPUs {
			if cpu >= 0 && cpu <= math.MaxInt16 {
				l.cpuDomain = append(l.cpuDomain, make([]int, max(0, cpu+1-len(l.cpuDomain)))...)
				l.cpuDomain[cpu] = d
			}
		}
		l.firstState = append(l.firstState, len(l.states))
		top := 1
		for _, f := range l.run.Clocks {
			if f.Domain == domain.ID {
				top = max(top, f.KHz)
			}
		}
		for _, f := range l.run.Clocks {
			if _, seen := l.stateOf[clock{f.Domain, f.KHz}]; f.Domain == domain.ID && !seen {
				speed := max(1, math.Round(levels*float64(f.KHz)/float64(top))) / levels
				l.stateOf[clock{f.Domain, f.KHz}] = l.intern(state{d, speed})
			}
		}
		if l.firstState[d] == len(l.states) {
			l.intern(state{d, 1})
		}
	}
}

func (l *layout) intern(s state) int {
	if i := slices.Index(l.states, s); i >= 0 {
		return i
	}
	l.states = append(l.states, s)
	return len(l.states) - 1
}

// expose adds to x what the present stretch contributes to each term. Of the
// terms for busy cores it adds the part all, and of the collector's own the
// part collecting, each of which includes the stretch's length.
func (t *timeline) expose(x []float64, all, collecting float64) {
	if t.threads == 0 {
		return
	}
	if t.domains > 1 {
		x[termAwake] += all
	}
	for d, n := range t.busy {
		if n == 0 {
			continue
		}
		terms := x[stateTerm(t.state[d], 0):]
		terms[termFirst] += all
		if n > 1 {
			terms[termSecond] += all
		}
		terms[termCore] += all * float64(n)
		terms[termExtra] += collecting * float64(n)
	}
}

// age is an instant's place in the run, from -0.5 to 0.5.
func (l *layout) age(t recording.Time) float64 {
	return max(-0.5, min(0.5, float64(t-l.run.Start)/float64(max(1, l.run.End-l.run.Start))-0.5))
}
