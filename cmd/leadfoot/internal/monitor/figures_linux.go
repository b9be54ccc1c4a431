package monitor

import (
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"leadfoot/analysis"
	"leadfoot/internal/linux/mono"
	"leadfoot/recording"
)

// figures turns events into metrics. It is a [recording.Sink], and the [prometheus.Collector] of the totals.
// All labels are fixed at the start but for the clock's domain, so restarts add no series.
type figures struct {
	registry *prometheus.Registry
	// labelled registers a metric with the labels that all have.
	labelled prometheus.Registerer
	source   recording.Source
	tell     func(string)

	pauses                                      prometheus.Histogram
	missed                                      prometheus.Counter
	processes, meterUp                          prometheus.Gauge
	clock, throttled, underVoltage, temperature *prometheus.GaugeVec
	energy, cost, cycles                        *prometheus.Desc

	// sampled is the end of the latest reading.
	sampled atomic.Int64

	// mu is held for all methods of counter but Write.
	mu      sync.Mutex
	counter *analysis.Counter
}

func newFigures(program string, source recording.Source, tell func(string)) *figures {
	f := &figures{registry: prometheus.NewRegistry(), source: source, tell: tell}
	labels := prometheus.Labels{"program": strings.ToValidUTF8(program, "\uFFFD"), "source": string(source)}
	f.labelled = prometheus.WrapRegistererWith(labels, prometheus.WrapRegistererWithPrefix("leadfoot_", f.registry))

	f.energy = prometheus.NewDesc("energy_joules_total", "Energy that the meter's rail drew.", nil, nil)
	f.cost = prometheus.NewDesc("gc_cost_joules_total",
		"Energy that would have been saved if garbage collection were free.", nil, nil)
	f.cycles = prometheus.NewDesc("gc_cycles_total", "Garbage collections of the service.", nil, nil)
	f.missed = prometheus.NewCounter(prometheus.CounterOpts{Name: "gc_missed_cycles_total",
		Help: "Collections that were counted but not timed, such as the first after a restart."})
	f.pauses = prometheus.NewHistogram(prometheus.HistogramOpts{Name: "gc_pause_seconds",
		Help:    "Length of each pause in which the collector stopped the service.",
		Buckets: []float64{25e-6, 50e-6, 1e-4, 25e-5, 5e-4, 1e-3, 25e-4, 5e-3, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1}})
	f.labelled.MustRegister(f, f.missed, f.pauses)

	f.processes = f.gauges("processes", "Processes of the service that are observed.").WithLabelValues()
	f.meterUp = f.gauges("meter_up", "1 while the meter gives readings.").WithLabelValues()
	// These appear with their first value, so a board without the sensor does not have them.
	f.clock = f.gauges("cpu_frequency_hertz", "Clock of each group of CPUs, as the kernel has set it.", "domain")
	f.throttled = f.gauges("throttled", "1 while the firmware or the kernel holds the clock down.")
	f.underVoltage = f.gauges("under_voltage", "1 while the board's supply is too low.")
	f.temperature = f.gauges("temperature_celsius", "Temperature of the CPU.")
	return f
}

func (f *figures) gauges(name, help string, labels ...string) *prometheus.GaugeVec {
	g := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	f.labelled.MustRegister(g)
	return g
}

// keeping adds the metric that says whether recordings are kept, and returns what sets it.
func (f *figures) keeping() func(up bool) {
	g := f.gauges("keep_up", "1 while recordings can be written to their folder.").WithLabelValues()
	return func(up bool) { g.Set(oneIf(up)) }
}

func oneIf(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// begin must be called before any event or scrape.
func (f *figures) begin(o analysis.CounterOptions) {
	f.counter = analysis.NewCounter(o)
	f.counter.Begin(recording.Header{}) // The stream brings its own.
}

func (f *figures) Write(event recording.Event) {
	f.counter.Write(event)
	switch e := event.(type) {
	case recording.Header:
		f.meterUp.Set(oneIf(e.Meter != nil))
		f.processes.Set(0)
	case recording.Process:
		f.processes.Inc()
	case recording.Samples:
		if len(e) > 0 {
			f.sampled.Store(int64(e[len(e)-1].End))
		}
	case recording.Cycle:
		for _, phase := range e.Phases() {
			if phase.Stopped {
				f.pauses.Observe(max(0, phase.End.Sub(phase.Start)).Seconds())
			}
		}
	case recording.Missed:
		f.missed.Add(float64(max(0, e.Count)))
	case recording.Frequency:
		f.clock.WithLabelValues(strconv.Itoa(e.Domain)).Set(1000 * float64(e.KHz))
	case recording.Health:
		f.throttled.WithLabelValues().Set(oneIf(e.Throttled))
		f.underVoltage.WithLabelValues().Set(oneIf(e.UnderVoltage))
		if e.TemperatureC != nil {
			f.temperature.WithLabelValues().Set(*e.TemperatureC)
		}
	}
}

// now is the present on the events' clock. A simulated board has its own.
func (f *figures) now() recording.Time {
	if f.source == recording.Simulated {
		return recording.Time(f.sampled.Load())
	}
	return mono.Now()
}

func (f *figures) advance() analysis.Totals {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.checked(f.counter.Advance(f.now(), time.Now()))
}

func (f *figures) end() analysis.Totals {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.checked(f.counter.End(f.now()))
	return f.counter.Finished()
}

func (f *figures) checked(t analysis.Totals, err error) analysis.Totals {
	if err != nil {
		f.tell("The joules of the last minutes may be too low, because their analysis failed: " + err.Error())
	}
	return t
}

func (f *figures) Describe(out chan<- *prometheus.Desc) {
	out <- f.energy
	out <- f.cost
	out <- f.cycles
}

// Collect gives no joules without a meter, because zero would be a false figure.
func (f *figures) Collect(out chan<- prometheus.Metric) {
	t := f.advance()
	out <- prometheus.MustNewConstMetric(f.cycles, prometheus.CounterValue, float64(t.Cycles))
	if f.source != recording.NoSource {
		out <- prometheus.MustNewConstMetric(f.energy, prometheus.CounterValue, t.EnergyJ)
		out <- prometheus.MustNewConstMetric(f.cost, prometheus.CounterValue, t.GCCostJ)
	}
}
