// Package track reduces a long series to a bounded number of points without
// losing its extremes.
package track

import (
	"math"
	"slices"
	"time"

	"leadfoot/analysis/internal/result"
	"leadfoot/recording"
)

// A Span is a stretch of time that gets bins of its own width.
type Span struct {
	Start, End recording.Time
	Width      time.Duration
}

// A Builder makes a track from values in order of time.
type Builder struct {
	// Whole bounds the track. Values are merged until they span its Width, so a
	// width of zero keeps them all.
	Whole Span
	// Details lie within Whole, in order of their starts.
	Details []Span

	points []result.Point
	bin    result.Point
	// end is that of the latest value, and weight the time that the bin holds.
	end    recording.Time
	weight float64
}

// Add takes a value that held from start to end.
func (b *Builder) Add(start, end recording.Time, value float64) {
	start, end = max(start, b.Whole.Start, b.end), min(end, b.Whole.End)
	if start >= end {
		return
	}
	for len(b.Details) > 0 && b.Details[0].End <= start {
		b.Details = b.Details[1:]
	}
	width := b.Whole.Width
	if len(b.Details) > 0 && b.Details[0].Start < end {
		width = min(width, b.Details[0].Width)
	}
	// A hole narrower than a bin cannot be drawn.
	if hole := start.Sub(b.end); b.weight > 0 && hole > 0 && hole >= width {
		b.finish()
	} else if b.weight > 0 && (b.end.Sub(b.bin.At) >= width || end.Sub(start) >= width) {
		b.closeBin()
	}
	if b.weight == 0 {
		b.bin = result.Point{At: start, Low: value, High: value}
	}
	if value < b.bin.Low {
		b.bin.Low = value
	} else if value > b.bin.High {
		b.bin.High = value
	}
	b.bin.Mean += value * float64(end-start)
	b.weight += float64(end - start)
	b.end = end
}

func (b *Builder) closeBin() {
	b.bin.Mean = max(b.bin.Low, min(b.bin.High, b.bin.Mean/b.weight))
	b.points, b.weight = append(b.points, b.bin), 0
}

func (b *Builder) finish() {
	if b.weight > 0 {
		b.closeBin()
		b.points = append(b.points, result.Point{At: b.end, Low: math.NaN(), Mean: math.NaN(), High: math.NaN()})
	}
}

// Points ends the track and returns it.
func (b *Builder) Points() []result.Point {
	b.finish()
	return b.points
}

// Drain returns the points that are finished, and forgets all but the last. That one comes again.
func (b *Builder) Drain() []result.Point {
	points := b.points
	b.points = slices.Clone(points[max(0, len(points)-1):])
	return points
}

// Width returns the width of bin that brings n values over a span down to about
// most points, or zero if they are no more than that.
func Width(span time.Duration, n, most int64) time.Duration {
	if n <= most {
		return 0
	}
	return span / time.Duration(most)
}
