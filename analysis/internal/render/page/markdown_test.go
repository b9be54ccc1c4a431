package page

import (
	"bytes"
	"html"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"leadfoot/recording"
)

var (
	tag  = regexp.MustCompile(`<[^>]*>`)
	code = regexp.MustCompile(`<code>.*?</code>`)
)

// A parser of GitHub's Markdown must find the same structure whatever the text, and give the text back.
func TestTextStaysTextInMarkdown(t *testing.T) {
	render := func(text string) string {
		p := Page{Answer: text, Detail: text, Subject: text, Provenance: text,
			Warnings: []recording.Warning{{Message: text}},
			Sections: []Section{{Title: text, Facts: []Fact{{text, "v"}}, Notes: []string{text},
				Table: &Table{Head: []string{text, text}, Rows: []Row{{Cells: []Cell{{Text: text}, {Text: text}}}}}}}}
		var source, out bytes.Buffer
		if err := p.WriteMarkdown(&source); err != nil {
			t.Fatal(err)
		}
		if err := goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert(source.Bytes(), &out); err != nil {
			t.Fatal(err)
		}
		return out.String()
	}
	structure := func(page string) string {
		return strings.Join(tag.FindAllString(code.ReplaceAllString(page, ""), -1), "")
	}
	want := structure(render("plain"))
	parts := []string{"a", "1", ".", ")", " ", " ", "-", "+", "=", "*", "_", "~", "`", "|", `\`, "[", "]", "(",
		"!", "#", "<b>", "<", ">", "&amp;", "@someone", "http://a.example", "www.a.example", "a@a.example",
		":smile:", "$"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		text := ""
		for range 1 + random.IntN(6) {
			text += parts[random.IntN(len(parts))]
		}
		if text = strings.Join(strings.Fields(text), " "); text == "" {
			continue
		}
		page := render(text)
		shown, outsideCode := html.UnescapeString(tag.ReplaceAllString(page, "")), code.ReplaceAllString(page, "")
		if structure(page) != want || strings.Count(shown, text) < 12 || strings.ContainsAny(outsideCode, "@#$") {
			t.Fatalf("%q becomes:\n%s", text, page)
		}
	}
}
