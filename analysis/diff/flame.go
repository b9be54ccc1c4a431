package diff

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"leadfoot/analysis/diff/internal/cct"
	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/text/plaintext"
)

const (
	// mostFrames keeps the page to a few megabytes.
	mostFrames = 50_000
	// shades is the number of steps from grey to full colour in page.css.
	shades = 4
)

// A flameGraph is what page.js draws. Each list but Texts has an element for each frame, callers first.
type flameGraph struct {
	Depth []int `json:"depth"`
	// A and B are the weights, as fractions of the graph's width.
	A []float32 `json:"a"`
	B []float32 `json:"b"`
	// Name, Label, Detail and Class are indexes into Texts.
	Name   []int    `json:"name"`
	Label  []int    `json:"label"`
	Detail []int    `json:"detail"`
	Class  []int    `json:"class"`
	Texts  []string `json:"texts"`
	// Changes has the frames of each change.
	Changes [][]int `json:"changes"`
	// LeftOut is a sentence about the frames that did not fit, if there are any.
	LeftOut string `json:"-"`
}

// flameGraph returns the widest frames, up to a limit.
func (r *Report) flameGraph(limit int) *flameGraph {
	root := r.result.Frames()
	root.Name = "all"
	g := &flameGraph{Changes: slices.Repeat([][]int{{}}, len(r.result.Changes))}
	indexes := map[string]int{}
	text := func(s string) int {
		if _, ok := indexes[s]; !ok {
			indexes[s], g.Texts = len(g.Texts), append(g.Texts, plaintext.Terminal(s))
		}
		return indexes[s]
	}
	widths, tooNarrow := appendWidths(nil, root), math.Inf(-1)
	if len(widths) > limit {
		slices.Sort(widths)
		tooNarrow = widths[len(widths)-limit-1]
	}
	var add func(f *cct.Frame, depth int)
	add = func(f *cct.Frame, depth int) {
		for _, change := range f.Changes {
			g.Changes[change] = append(g.Changes[change], len(g.Depth))
		}
		g.Depth = append(g.Depth, depth)
		g.A, g.B = append(g.A, float32(f.A/root.Width())), append(g.B, float32(f.B/root.Width()))
		g.Name, g.Label = append(g.Name, text(f.Name)), append(g.Label, text(withoutFolders(f.Name)))
		g.Detail, g.Class = append(g.Detail, text(r.frameDetail(f))), append(g.Class, text(frameClass(f)))
		for _, child := range f.Children {
			if child.Width() > tooNarrow {
				add(child, depth+1)
			}
		}
	}
	add(root, 0)
	if n := len(widths) - len(g.Depth); n > 0 {
		g.LeftOut = fmt.Sprintf("The graph and its search leave out %s of %s or less in A and B together.",
			figure.Count(int64(n), "frame"), r.weight(tooNarrow))
	}
	return g
}

func appendWidths(widths []float64, f *cct.Frame) []float64 {
	for _, child := range f.Children {
		widths = appendWidths(widths, child)
	}
	return append(widths, f.Width())
}

func (r *Report) frameDetail(f *cct.Frame) string {
	text := fmt.Sprintf("%s to %s (%s)", r.weight(f.A), r.weight(f.B), r.signed(f.B-f.A))
	switch f.Edit {
	case cct.Rename:
		text += ", was " + f.Was
	case cct.Insert:
		text += ", only in B"
	case cct.Delete:
		text += ", only in A"
	}
	return text
}

// frameClass returns a frame's classes in page.css.
func frameClass(f *cct.Frame) string {
	if !f.Differs {
		return string(f.Edit)
	}
	hue := "more"
	if f.B < f.A {
		hue = "less"
	}
	shade := math.Ceil(shades * math.Abs(f.B-f.A) / max(f.A, f.B))
	return strings.TrimSpace(fmt.Sprintf("%s %s shade%.0f", f.Edit, hue, shade))
}
