package render

import (
	"compress/gzip"
	_ "embed" // for the timeline's script and style
	"encoding/base64"
	"encoding/json"
	"errors"
	"html/template"
	"image/color"
	"math"
	"slices"
	"strings"

	"leadfoot/analysis/internal/render/page"
	"leadfoot/analysis/internal/result"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/recording"
)

// What a page's timeline may hold. With the table and the plots these keep the
// page under 5 MB.
const (
	zoomPoints     = 120_000 // of power
	zoomStepPoints = 30_000  // of frequency, and of the heap
	zoomCycles     = 120_000
	// The costliest cycles keep more of their readings.
	detailCycles, detailPoints = 200, 300
	// Values are rounded to so many steps of their largest.
	valueSteps = 4000
)

var (
	//go:embed timeline.js
	timelineScript template.JS
	//go:embed timeline.css
	timelineStyle template.CSS
)

// timelineData is what timeline.js draws. Times are in microseconds.
type timelineData struct {
	// The timeline starts at Start, and lasts for Span.
	Start int64      `json:"start"`
	Span  int64      `json:"span"`
	Label string     `json:"label"`
	IdleW *float64   `json:"idle"`
	Lanes []laneData `json:"lanes"`
	// Numbers and Edges[0] count from the cycle before. The other edges are the
	// lengths of the phases.
	Numbers []int64    `json:"numbers"`
	Edges   [5][]int64 `json:"edges"`
	Tints   [4]string  `json:"tints"`
	// PIDs has each cycle's process, if there are several.
	PIDs []int `json:"pids,omitempty"`
}

type laneData struct {
	Quantity string       `json:"quantity"`
	Unit     string       `json:"unit"`
	Series   []seriesData `json:"series"`
}

// In seriesData, At counts from the point before. Values are in Steps, and
// Below is -1 where none is known.
type seriesData struct {
	Name  string  `json:"name"`
	Ink   string  `json:"ink"`
	Step  float64 `json:"step"`
	At    []int64 `json:"at"`
	Mean  []int64 `json:"mean"`
	Below []int64 `json:"below"`
	Above []int64 `json:"above"`
}

func (r *Run) micros(t recording.Time) int64 { return t.Sub(r.Origin.Window.Origin()).Microseconds() }

func (r *Run) packSeries(s result.Series, ink color.NRGBA) seriesData {
	d := seriesData{Name: s.Name, Ink: page.Color(ink)}
	largest := math.SmallestNonzeroFloat32
	for _, p := range s.Points {
		if p.Known() {
			largest = max(largest, math.Abs(p.Low), math.Abs(p.High))
		}
	}
	// A round step keeps round values, such as frequencies, exact.
	d.Step = math.Pow10(int(math.Round(math.Log10(largest / valueSteps))))
	steps := func(x float64) int64 { return int64(math.Round(x / d.Step)) }
	var last int64
	for _, p := range s.Points {
		mean, below, above := int64(0), int64(-1), int64(0)
		if p.Known() {
			mean = steps(p.Mean)
			below, above = mean-steps(p.Low), steps(p.High)-mean
		}
		d.At, last = append(d.At, r.micros(p.At)-last), r.micros(p.At)
		d.Mean, d.Below, d.Above = append(d.Mean, mean), append(d.Below, below), append(d.Above, above)
	}
	return d
}

func (r *Run) packCycles(d *timelineData, cycles []zoomCycle) {
	var number, start int64
	for _, c := range cycles {
		edges := c.edges
		d.Numbers, number = append(d.Numbers, c.number-number), c.number
		d.Edges[0], start = append(d.Edges[0], r.micros(edges[0])-start), r.micros(edges[0])
		if r.severalProcesses() {
			d.PIDs = append(d.PIDs, c.pid)
		}
		for p := 1; p < len(edges); p++ {
			d.Edges[p] = append(d.Edges[p], max(0, r.micros(edges[p])-r.micros(edges[p-1])))
		}
	}
}

// timelineSection holds a drawn timeline, and the data from which the script
// puts one that zooms in its place.
func (r *Run) timelineSection(static, zoomable result.Timeline, marks *cycleMarks) (page.Section, error) {
	s := page.Section{ID: "timeline", Title: "Timeline", Figure: r.timelineFigure(static, marks)}
	start, end := r.micros(r.Origin.Window.Start), r.micros(r.Origin.Window.End)
	d := timelineData{Start: start, Span: max(1, end-start), IdleW: r.IdlePowerW, Lanes: []laneData{}}
	d.Label = r.timeLabel()
	for i, tint := range phaseTints {
		d.Tints[i] = page.Color(tint)
	}
	r.packCycles(&d, marks.zoomable)
	var reduced []string
	for _, l := range lanesOf(zoomable) {
		out := laneData{Quantity: l.quantity, Unit: l.unit}
		for i, x := range l.lines {
			out.Series = append(out.Series, r.packSeries(x, l.inks[i%len(l.inks)]))
		}
		if i := slices.IndexFunc(l.lines, func(x result.Series) bool { return x.Bin > 0 }); i >= 0 {
			reduced = append(reduced,
				strings.ToLower(l.quantity)+" in bins of "+figure.Seconds(l.lines[i].Bin.Seconds()))
		}
		d.Lanes = append(d.Lanes, out)
	}
	if len(reduced) > 0 {
		note := "To stay small, this page leaves out detail: it holds " + strings.Join(reduced, ", ") +
			", each with its minimum, mean and maximum, so every spike still shows."
		if n := min(detailCycles, r.Listed().Count); zoomable.Power.Bin > 0 && n > 0 {
			note += " Power is finer around the " + figure.Count(n, "costliest cycle") + "."
		}
		s.Notes = append(s.Notes, note+" For any stretch in full, use --from and --to.")
	}
	if r.Listed().Count > zoomCycles {
		s.Notes = append(s.Notes, "Only the "+figure.Count(zoomCycles, "costliest cycle")+" are shaded.")
	}

	var packed strings.Builder
	text := base64.NewEncoder(base64.StdEncoding, &packed)
	zipped := gzip.NewWriter(text)
	err := errors.Join(json.NewEncoder(zipped).Encode(d), zipped.Close(), text.Close())
	s.Markup = template.HTML(`<script id="timeline-data" type="application/gzip">` + packed.String() + `</script>`)
	return s, err
}
