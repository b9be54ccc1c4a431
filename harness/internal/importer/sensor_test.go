package importer_test

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat"

	"leadfoot/analysis"
	"leadfoot/harness"
	"leadfoot/internal/test/testenv"
)

// A bench is a program and a sensor, played in ticks with no help from the simulated board.
// Times are in seconds.
type bench struct {
	random *rand.Rand
	cycles int
	// cycle and gap are the usual lengths of a cycle and of the time between two, and before is
	// how long the meter ran before the program.
	cycle, gap, before float64
	// A cycle draws its own power, within uneven of the usual. With restless, so does each gap.
	uneven, restless float64

	ticksInSample int
	noiseW        float64
	// filter smears power, and also the noise if that comes first.
	filter     func([]float64)
	noiseFirst bool
	// slowNoise gives what is added to each sample in turn.
	slowNoise func() float64
}

const tick = 20e-6

func (b *bench) period() float64 { return float64(b.ticksInSample) * tick }

// between draws a number whose logarithm is uniform.
func (b *bench) between(low, high float64) float64 {
	return low * math.Pow(high/low, b.random.Float64())
}

// newBench has white noise, cycles of 2 to 100 ms, and 200 to 5,000 samples a second.
func newBench(seed uint64) *bench {
	b := &bench{random: rand.New(rand.NewPCG(seed, 9)), cycles: 50, slowNoise: func() float64 { return 0 }}
	b.cycle, b.noiseW, b.ticksInSample = b.between(0.002, 0.1), b.between(0.005, 0.2), int(b.between(10, 250))
	b.gap = max(0.02, b.cycle*b.between(0.7, 4))
	b.before, b.uneven = float64(b.random.IntN(2)), 0.2*float64(b.random.IntN(2))
	return b
}

func lowPass(seconds float64) func([]float64) {
	return func(watts []float64) {
		gain := -math.Expm1(-tick / seconds)
		for i := 1; i < len(watts); i++ {
			watts[i] = watts[i-1] + gain*(watts[i]-watts[i-1])
		}
	}
}

func box(seconds float64) func([]float64) {
	return func(watts []float64) {
		held := slices.Repeat(watts[:1], int(seconds/tick))
		mean := watts[0]
		for i, w := range watts {
			oldest := &held[i%len(held)]
			mean += (w - *oldest) / float64(len(held))
			*oldest, watts[i] = w, mean
		}
	}
}

// drifting is noise of 20 mW, in equal parts with each of the time constants.
func (b *bench) drifting(seconds ...float64) func() float64 {
	parts := make([]float64, len(seconds))
	for i := range parts {
		parts[i] = b.random.NormFloat64()
	}
	return func() (sum float64) {
		for i := range parts {
			kept := math.Exp(-b.period() / seconds[i])
			parts[i] = kept*parts[i] + math.Sqrt(1-kept*kept)*b.random.NormFloat64()
			sum += parts[i]
		}
		return 0.02 * sum / math.Sqrt(float64(len(parts)))
	}
}

// A truth holds the energies that a report should give.
type truth struct {
	cycles, marks []float64
	sum, run      float64
}

// play returns the power in each tick, and the program's log.
func (b *bench) play() (watts []float64, log string, want truth) {
	const idleW, programW, collectorW, pause = 2.0, 1.0, 1.5, 5 * tick
	draw := func(seconds, w float64) (time.Duration, float64) {
		ticks := int(math.Round(seconds / tick))
		watts = append(watts, slices.Repeat([]float64{w}, ticks)...)
		return time.Duration(ticks) * time.Duration(tick*1e9), w * float64(ticks) * tick
	}
	around := func(usual, part float64) float64 { return usual * (1 + part*(2*b.random.Float64()-1)) }
	draw(b.before, idleW)
	var now time.Duration
	var lines strings.Builder
	for n := range b.cycles {
		baseW := idleW + around(programW, b.restless)
		gap, _ := draw(around(b.gap, 0.5), baseW)
		first, firstJ := draw(pause, baseW)
		mark, markJ := draw(around(b.cycle, 0.3), baseW+around(collectorW, b.uneven))
		last, lastJ := draw(pause, baseW)
		fmt.Fprintf(&lines, "gc %d @%.3fs 5%%: %s+%s+%s ms clock, 0+0/0/0+0 ms cpu, 8->9->4 MB, 9 MB goal, 4 P\n",
			n+1, (now + gap).Truncate(time.Millisecond).Seconds(), asPrinted(first), asPrinted(mark), asPrinted(last))
		now += gap + first + mark + last
		want.cycles, want.marks = append(want.cycles, firstJ+markJ+lastJ), append(want.marks, markJ)
		want.sum += firstJ + markJ + lastJ
	}
	return append(watts, slices.Repeat([]float64{idleW + programW}, 0.1/tick)...), lines.String(), want
}

// measure imports what the sensor read of the program.
func (b *bench) measure(t *testing.T) (*analysis.Report, truth) {
	t.Helper()
	watts, log, want := b.play()
	drawn := slices.Clone(watts[int(math.Round(b.before/tick)):])
	addNoise := func() {
		for sample := range slices.Chunk(watts, b.ticksInSample) {
			noise := b.noiseW*b.random.NormFloat64() + b.slowNoise()
			for i := range sample {
				sample[i] += noise
			}
		}
	}
	if b.noiseFirst {
		addNoise()
	}
	if b.filter != nil {
		b.filter(watts)
	}
	if !b.noiseFirst {
		addNoise()
	}
	csv := []byte("Time (s),Power (W)\n")
	for row := range len(watts) / b.ticksInSample {
		csv = fmt.Appendf(csv, "%.6f,%.5f\n", float64(row)*b.period(),
			stat.Mean(watts[row*b.ticksInSample:][:b.ticksInSample], nil))
	}
	// The first row is the mean of the period before it.
	offset := time.Duration((b.before - b.period()) * 1e9)
	_, report, err := importAndAnalyze(t, harness.ImportOptions{
		GCTrace: saveForImport(t, log), Power: saveForImport(t, string(csv)), Offset: &offset,
	})
	if err != nil {
		t.Fatal(err)
	}
	ticks := int(math.Round(report.DurationS / tick))
	want.run = stat.Mean(drawn[:ticks], nil) * report.DurationS
	return report, want
}

// A coverage counts the intervals that hold the truth, and sums their half-widths as parts of it.
type coverage struct{ held, all, widths float64 }

func (c *coverage) add(i *analysis.Interval, want float64) {
	if c.all++; i[0] <= want && want <= i[1] {
		c.held++
	}
	c.widths += (i[1] - i[0]) / 2 / want
}

func (c coverage) String() string {
	return fmt.Sprintf("%.1f%% of %.0f (±%.2f%%)", 100*c.held/c.all, c.all, 100*c.widths/c.all)
}

type coverages struct{ cycles, marks, sums, runs coverage }

func (c *coverages) add(r *analysis.Report, want truth) {
	for i, cycle := range r.Cycles {
		c.cycles.add(cycle.EnergyCIJ, want.cycles[i])
		c.marks.add(cycle.Phases.Mark.EnergyCIJ, want.marks[i])
	}
	c.sums.add(r.DuringGC.EnergyCIJ, want.sum)
	c.runs.add(r.EnergyCIJ, want.run)
}

func (c *coverages) check(t *testing.T) {
	t.Helper()
	t.Logf("intervals cover: cycles %v, marks %v, sums %v, runs %v", c.cycles, c.marks, c.sums, c.runs)
	if !(min(c.cycles.held, c.marks.held)/c.cycles.all >= 0.92) {
		t.Error("want 92% of cycles and of marks")
	}
	// There are few of these, so this finds only a gross fault.
	if min(c.sums.held, c.runs.held) < c.runs.all/2 {
		t.Error("want half of the sums and of the runs at the very least")
	}
}

var benches = flag.Uint64("benches", 6, "how many programs to measure with each sensor")

// wanders gives the bench long cycles and little other noise, so that wander is most of the error.
func (b *bench) wanders(seconds ...float64) {
	b.cycle, b.noiseW, b.slowNoise = b.between(0.03, 0.15), b.between(0.005, 0.1), b.drifting(seconds...)
	b.gap = b.cycle * b.between(0.7, 3)
}

func TestIntervalsHoldWithSlowNoise(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	const smear = 0.004
	for name, change := range map[string]func(*bench){
		"low-pass":              func(b *bench) { b.filter = lowPass(smear) },
		"low-pass on noise too": func(b *bench) { b.filter, b.noiseFirst = lowPass(smear), true },
		"box":                   func(b *bench) { b.filter = box(smear) },
		"box on noise too":      func(b *bench) { b.filter, b.noiseFirst = box(smear), true },
		"box and low-pass":      func(b *bench) { b.filter = func(w []float64) { box(0.003)(w); lowPass(0.002)(w) } },
		"wander":                func(b *bench) { b.wanders(b.between(0.02, 3)) },
		"three wanders":         func(b *bench) { b.wanders(0.03, 0.3, 3) },
		"low-pass and wander":   func(b *bench) { b.filter = lowPass(smear); b.wanders(b.between(0.02, 3)) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var c coverages
			for seed := range *benches {
				b := newBench(1000 + seed)
				change(b)
				c.add(b.measure(t))
			}
			c.check(t)
		})
	}
}

func TestIntervalsStayNarrowWithWhiteNoise(t *testing.T) {
	// These are the cycles' mean half-widths from an analysis that takes all noise to be white.
	for seed, white := range []float64{0.04346, 0.01167, 0.02573, 0.01895, 0.08826, 0.01798} {
		b := newBench(2000 + uint64(seed))
		b.restless = 0.5 * float64(seed%2)
		var c coverages
		c.add(b.measure(t))
		if width := c.cycles.widths / c.cycles.all; width > 1.2*white {
			t.Errorf("seed %d: intervals are ±%.2f%%, want at most a fifth over ±%.2f%%", seed, 100*width, 100*white)
		}
	}
}

// Each log holds three seconds of a steady current. Its noise is added to a known load.
func TestIntervalsHoldWithARealHallSensor(t *testing.T) {
	const wattsPerCount = 5 * 0.00033
	logs, err := filepath.Glob(filepath.Join(testenv.Data(t, "hall-calibration"), "*mA.csv"))
	if err != nil || len(logs) == 0 {
		t.Fatal("no logs:", err)
	}
	var plain, smeared coverages
	for seed, path := range logs {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		var counts []float64
		for line := range strings.Lines(string(text)) {
			count, err := strconv.ParseFloat(strings.Split(line, ",")[1], 64)
			if err != nil {
				t.Fatal(err)
			}
			counts = append(counts, count)
		}
		mean := stat.Mean(counts, nil)
		for c, filter := range map[*coverages]func([]float64){&plain: nil, &smeared: lowPass(0.004)} {
			b, row := newBench(uint64(seed)), -1
			b.cycle, b.gap, b.before, b.ticksInSample, b.noiseW, b.filter = 0.02, 0.03, 0, 0.001/tick, 0, filter
			b.slowNoise = func() float64 { row++; return wattsPerCount * (counts[row] - mean) }
			c.add(b.measure(t))
		}
	}
	plain.check(t)
	smeared.check(t)
}
