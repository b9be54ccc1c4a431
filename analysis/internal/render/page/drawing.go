package page

import (
	"fmt"
	"html/template"
	"image/color"
	"regexp"
	"strings"

	"leadfoot/analysis/internal/render/chart"
)

// themed has the colours of plots that differ in the dark theme, with their variables in frame.css.
var themed = map[color.NRGBA]string{
	chart.Ink: "--ink", chart.Grey: "--grey", chart.Rule: "--rule", chart.Paper: "--paper",
	chart.Blue: "--blue", chart.Vermilion: "--red",
}

// Color returns c for CSS, as a variable if it depends on the theme.
func Color(c color.NRGBA) string {
	if name, ok := themed[c]; ok {
		return "var(" + name + ")"
	}
	return fmt.Sprintf("#%02x%02x%02x%02x", c.R, c.G, c.B, c.A)
}

// Drawing returns the section's figure as markup, in the colours of the theme. The text of a wide figure would be
// too small on a phone, so a narrow copy follows it.
func (s Section) Drawing() template.HTML {
	svg := s.Figure.SVG()
	if narrow := *s.Figure; narrow.Width > chart.Narrow && s.Markup == "" {
		narrow.Width = chart.Narrow
		svg += narrow.SVG()
	}
	var pairs []string
	for c := range themed {
		pairs = append(pairs, fmt.Sprintf("#%02X%02X%02X", c.R, c.G, c.B), Color(c))
	}
	// A quotation mark in a user's text is escaped, so this finds only attributes.
	styles := regexp.MustCompile(`style="[^"]*"`)
	return template.HTML(styles.ReplaceAllStringFunc(svg, strings.NewReplacer(pairs...).Replace))
}
