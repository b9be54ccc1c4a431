package clockfit

// A stretch is the time of a run in its cycles, or the time between them.
type stretch struct{ seconds, watts, applicationCPU float64 }

func (s stretch) joules() float64 { return s.seconds * s.watts }

// A point is the mean run at one clock.
type point struct {
	during, between stretch
	collectorCPU    float64
	// awake is the time between cycles in which the program ran.
	awake, cycles float64
}

// A fit gives the run at any clock, from the means of some rounds.
type fit struct {
	*study
	// means is parallel to the study's clocks.
	means []point
	// curves is parallel to fitted.
	curves []curve
	values [][]float64
}

// fitted lists the figures of a point that a prediction needs at other clocks.
var fitted = []struct {
	of     func(*point) *float64
	isTime bool
}{
	{func(p *point) *float64 { return &p.during.seconds }, true},
	{func(p *point) *float64 { return &p.between.seconds }, true},
	{func(p *point) *float64 { return &p.during.applicationCPU }, true},
	{func(p *point) *float64 { return &p.between.applicationCPU }, true},
	{func(p *point) *float64 { return &p.during.watts }, false},
	{func(p *point) *float64 { return &p.between.watts }, false},
}

func (s *study) fit(rounds [][]*run) *fit {
	f := &fit{study: s}
	for i := range s.kHz {
		mean := func(of func(*run) float64) (mean float64) {
			for _, round := range rounds {
				mean += of(round[i]) / float64(len(rounds))
			}
			return mean
		}
		p := point{
			collectorCPU: mean(func(r *run) float64 { return r.CollectorCPU }),
			awake:        mean(func(r *run) float64 { return r.Between.Awake }),
			cycles:       mean(func(r *run) float64 { return r.cycles }),
		}
		p.during.seconds = mean(func(r *run) float64 { return r.During.Seconds })
		p.during.watts = mean(func(r *run) float64 { return r.During.Joules }) / p.during.seconds
		p.during.applicationCPU = max(0, mean(func(r *run) float64 { return r.During.CPU })-p.collectorCPU)
		p.between.seconds = mean(func(r *run) float64 { return r.Between.Seconds })
		p.between.watts = mean(func(r *run) float64 { return r.Between.Joules }) / p.between.seconds
		p.between.applicationCPU = mean(func(r *run) float64 { return r.Between.CPU })
		f.means = append(f.means, p)
	}
	for _, figure := range fitted {
		form, values := powerForm, make([]float64, len(f.means))
		if figure.isTime {
			form = timeForm
		}
		for i := range f.means {
			values[i] = *figure.of(&f.means[i])
		}
		f.curves, f.values = append(f.curves, fitCurve(form, s.kHz, values)), append(f.values, values)
	}
	return f
}

// assumptions changes one thing that the runs do not settle. The estimate changes none.
type assumptions struct {
	// straightTime and straightPower join the measured clocks by straight lines, in place of the curves.
	straightTime, straightPower bool
	// noDelay has a cap begin and end exactly with its cycle.
	noDelay bool
	// noShift has the application do as much during capped cycles as during others.
	noShift bool
}

// alternatives lists the assumptions whose effects are added to a prediction's interval.
func (f *fit) alternatives() []assumptions {
	all := []assumptions{{straightTime: true}, {straightPower: true}, {noDelay: true}}
	if f.some(func(r *run) bool { return r.Coarse || r.Doubt != "" }) {
		all = append(all, assumptions{noShift: true})
	}
	return all
}

func (f *fit) top() int { return f.kHz[len(f.kHz)-1] }

// at returns the run that holds a clock throughout.
func (f *fit) at(kHz int, a assumptions) point {
	p := f.means[len(f.means)-1]
	for i, figure := range fitted {
		switch y := figure.of(&p); {
		case figure.isTime && a.straightTime:
			*y = between(f.kHz, f.values[i], kHz, -1)
		case !figure.isTime && a.straightPower:
			*y = between(f.kHz, f.values[i], kHz, 1)
		default:
			*y = f.curves[i].at(kHz)
		}
	}
	return p
}

// A cost is what a whole run takes.
type cost struct{ seconds, joules float64 }

// add counts a share of a stretch.
func (c *cost) add(share float64, s stretch) {
	c.seconds, c.joules = c.seconds+share*s.seconds, c.joules+share*s.joules()
}

func (f *fit) uncapped(a assumptions) cost { return f.capped(f.top(), a) }

// capped returns the run that has its cycles at the cap, and the rest at the top clock.
func (f *fit) capped(kHz int, a assumptions) (c cost) {
	top, low := f.at(f.top(), a), f.at(kHz, a)
	// A cap lands late, and is lifted as late. So each cycle starts at the top clock, and the time after it
	// starts at the cap.
	late := min(top.cycles*f.delayS, top.during.seconds)
	if a.noDelay {
		late = 0
	}
	uncapped, lingering := late/top.during.seconds, min(1, late/low.between.seconds)
	c.add(uncapped, top.during)
	c.add(1-uncapped, low.during)
	c.add(1-lingering, top.between)
	c.add(lingering, low.between)

	// A collector that suffers less from the cap than the application ends its cycle while the application has
	// done less. That work shifts to the time between cycles. Sleep does not grow with it.
	if !a.noShift {
		asleep := max(0, top.between.seconds-top.awake)
		shift := (1 - uncapped) * (low.shareBetween()/top.shareBetween() - 1)
		c.add(shift, top.between)
		c.add(-shift, stretch{seconds: asleep, watts: f.idleW})
	}
	return c
}

// shareBetween is the part of its work that the application does between cycles.
func (p point) shareBetween() float64 {
	return p.between.applicationCPU / (p.between.applicationCPU + p.during.applicationCPU)
}
