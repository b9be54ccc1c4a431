package powerfile

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"
)

// A point is a row of a known signal: its time in seconds, and the watts since the row before.
type point struct{ at, step, watts, joules float64 }

// A madeColumn is a column of a made-up file.
type madeColumn struct {
	name, unit string
	cell       func(p point) string
}

// A madeFile is one signal in a random mix of shapes, with true answers to the questions that it may raise.
type madeFile struct {
	text    string
	joules  float64
	answers map[string]func(*Options)
}

func makeSignal(r *rand.Rand, onChange bool) (points []point, joules float64) {
	step, at, level := oneOf(r, 0.004, 0.1, 1, 60), 0.0, 3.0
	for i := range 60 + r.IntN(200) {
		p := point{step: step}
		if onChange {
			p.step = step * oneOf(r, 1.0, 1, 2, 3, 40)
		}
		if r.IntN(8) == 0 || onChange {
			level = 2 + 4*r.Float64()
		}
		p.watts = math.Round(1000*(level+0.1*r.Float64())) / 1000
		switch at += p.step; {
		case i > 0 && onChange:
			joules += points[i-1].watts * p.step
		case i > 0:
			joules += p.watts * p.step
		}
		p.at, p.joules = at, joules
		points = append(points, p)
	}
	return points, joules
}

func numbered(name, unit, format string, value func(point) float64) madeColumn {
	return madeColumn{name, unit, func(p point) string { return fmt.Sprintf(format, value(p)) }}
}

func makeTimes(r *rand.Rand) []madeColumn {
	began := time.Date(2026, 5, 31, 23, 59, 0, 0, time.UTC)
	clocked := func(layout string) madeColumn {
		return madeColumn{"timestamp", "", func(p point) string {
			return began.Add(time.Duration(math.Round(p.at*1e3)) * time.Millisecond).Format(layout)
		}}
	}
	all := []madeColumn{
		numbered("elapsed", "s", "%.3f", func(p point) float64 { return p.at }),
		numbered("uptime", "ms", "%.0f", func(p point) float64 { return 5e4 + 1e3*p.at }),
		numbered("epoch", "", "%.3f", func(p point) float64 { return float64(began.Unix()) + p.at }),
		clocked(oneOf(r, "2006-01-02T15:04:05.000Z", "01/02/2006 15:04:05.000", "2006-01-02 15:04:05.000 MST")),
	}
	r.Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all[:1+r.IntN(2)]
}

// makeReadings returns the columns that give the power.
func makeReadings(r *rand.Rand, onChange bool, f *madeFile) []madeColumn {
	ways := 6
	if onChange {
		ways = 4
	}
	volts := numbered("voltage", "V", "%.2f", func(point) float64 { return 5 })
	switch r.IntN(ways) {
	case 0:
		return []madeColumn{numbered("power", "W", "%.3f", func(p point) float64 { return p.watts })}
	case 1:
		return []madeColumn{{"power", "", func(p point) string {
			if p.watts < 4 {
				return fmt.Sprintf("%.0f mW", 1e3*p.watts)
			}
			return fmt.Sprintf("%.3f W", p.watts)
		}}}
	case 2:
		return []madeColumn{numbered("current", "mA", "%.1f", func(p point) float64 { return 200 * p.watts }), volts}
	case 3:
		return []madeColumn{numbered("current", "A", "%.4f", func(p point) float64 { return p.watts / 5 }), volts}
	case 4:
		f.answers["--energy counter"] = func(o *Options) { o.EnergyKind = Counter }
		return []madeColumn{
			numbered("energy", "uJ", "%.0f", func(p point) float64 { return 7e10 + 1e6*p.joules }),
			numbered("energy", "Wh", "%.9f", func(p point) float64 { return 12 + p.joules/3600 }),
		}[r.IntN(2):][:1]
	}
	f.answers["--energy row"] = func(o *Options) { o.EnergyKind = PerRow }
	return []madeColumn{numbered("energy", "J", "%.6f", func(p point) float64 { return p.watts * p.step })}
}

func makeFile(r *rand.Rand) madeFile {
	onChange := r.IntN(4) == 0
	points, joules := makeSignal(r, onChange)
	f := madeFile{joules: joules, answers: map[string]func(*Options){}}
	f.answers["--hold"] = func(o *Options) { o.Hold = map[bool]string{true: HoldAfter, false: HoldBefore}[onChange] }
	readings := makeReadings(r, onChange, &f)
	columns := slices.Concat(makeTimes(r), readings)
	for _, lookalike := range []madeColumn{
		numbered("dt", "s", "%.4f", func(p point) float64 { return p.step * (1 + 0.01*math.Sin(p.watts*99)) }),
		numbered("power_delta", "W", "%.3f", func(p point) float64 { return p.watts - 2 }),
		numbered("power_state", "", "%.0f", func(p point) float64 { return p.watts }),
		numbered("ADC", "", "%.3f", func(p point) float64 { return 2.5 + p.watts/27 }),
		numbered("dp", "V", "%.3f", func(point) float64 { return 0.6 }),
		{"sense", "", func(point) string { return "2W" }},
	} {
		if r.IntN(5) == 0 {
			columns = append(columns, lookalike)
		}
	}
	rails, rail := []string{"main"}, ""
	if r.IntN(3) == 0 {
		rails = strings.Fields(oneOf(r, "main io", "1 2 3"))
		columns = append(columns, madeColumn{oneOf(r, "rail", "what"), "", func(point) string { return rail }})
		choice := columns[len(columns)-1].name + "=" + rails[0]
		f.answers["--channel"] = func(o *Options) { o.Channels = []string{choice} }
	}
	order := r.Perm(len(columns))
	header, line := makeLayout(r, columns, order)
	f.text = header
	for _, p := range points {
		for _, rail = range rails {
			f.text += line(p)
			p.watts, p.joules = p.watts/4, p.joules/4
		}
	}
	return f
}

// makeLayout chooses between tables, name=value and JSON.
func makeLayout(r *rand.Rand, columns []madeColumn, order []int) (header string, line func(point) string) {
	join := func(between string, each func(madeColumn) string) string {
		var parts []string
		for _, i := range order {
			parts = append(parts, each(columns[i]))
		}
		return strings.Join(parts, between)
	}
	key := func(c madeColumn) string { return strings.TrimSuffix(c.name+"_"+c.unit, "_") }
	quoted := func(cell string) string {
		if strings.ContainsAny(cell, " :abcdefghijklmnopqrstuvwxyzW") {
			return `"` + cell + `"`
		}
		return cell
	}
	switch r.IntN(5) {
	case 0:
		return "", func(p point) string {
			return join(" ", func(c madeColumn) string { return key(c) + "=" + quoted(c.cell(p)) }) + "\n"
		}
	case 1:
		between := oneOf(r, "", "\n  ")
		return "", func(p point) string {
			member := func(c madeColumn) string { return fmt.Sprintf("%s%q: %s", between, key(c), quoted(c.cell(p))) }
			return "{" + join(",", member) + between + "}\n"
		}
	}
	sep, wrap := oneOf(r, ",", ";", "\t"), oneOf(r, "%s", "%s", "b'%s'")
	header = join(sep, func(c madeColumn) string { return strings.TrimSuffix(c.name+" ("+c.unit+")", " ()") })
	unnamed := oneOf(r, "", sep+"75")
	return header + strings.TrimSuffix(unnamed, "75") + "\n", func(p point) string {
		return join(sep, func(c madeColumn) string {
			if c.unit != "" {
				return fmt.Sprintf(wrap, c.cell(p))
			}
			return c.cell(p)
		}) + unnamed + "\n"
	}
}

// The answer is right or a question, never wrong, and the true answers to the questions get the file in.
func TestOneSignalInAnyMixOfShapes(t *testing.T) {
	seeds, asked := uint64(200), 0
	if testing.Short() {
		seeds = 40
	}
	for seed := range seeds {
		f := makeFile(rand.New(rand.NewPCG(seed, 24)))
		var opts Options
		got, err := read(f.text, "", opts)
		for range f.answers {
			for flag, answer := range f.answers {
				if err != nil && strings.Contains(err.Error(), flag) {
					asked++
					answer(&opts)
					got, err = read(f.text, "", opts)
				}
			}
		}
		if err != nil || math.Abs(got.EnergyJ/f.joules-1) > 0.0101 {
			t.Errorf("seed %d: want %g J, got %+v, %v\n%.400s", seed, f.joules, got.Summary, err, f.text)
		}
	}
	t.Logf("%d questions for %d files", asked, seeds)
}
