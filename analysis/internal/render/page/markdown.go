package page

import (
	"io"
	"regexp"
	"strings"

	"leadfoot/analysis/internal/result/figure"
	"leadfoot/internal/text/plaintext"
)

// WriteMarkdown writes the page's answer, tables and warnings in GitHub's Markdown. It leaves out the figures.
func (p Page) WriteMarkdown(w io.Writer) error {
	blocks := []string{"### " + Markdown(p.Answer), Markdown(p.Detail),
		CodeSpan(p.Subject), Markdown(p.Provenance)}
	for _, s := range p.Sections {
		if s.Table == nil && s.Facts == nil {
			continue
		}
		var facts []string
		for _, f := range s.Facts {
			facts = append(facts, "- "+Markdown(f.Name+": "+f.Value))
		}
		blocks = append(blocks, "#### "+Markdown(s.Title), s.Table.Markdown(Markdown), strings.Join(facts, "\n"),
			Markdown(strings.Join(s.Notes, " ")))
	}
	for _, warning := range p.Warnings {
		blocks = append(blocks, "**Warning:** "+Markdown(warning.Message))
	}
	var document strings.Builder
	for _, block := range blocks {
		if block != "" {
			document.WriteString(block + "\n\n")
		}
	}
	_, err := io.WriteString(w, strings.TrimSuffix(document.String(), "\n"))
	return err
}

// Markdown lays the table out, or gives nothing for nil. quoteName is for the first cell of each row.
func (t *Table) Markdown(quoteName func(string) string) string {
	if t == nil {
		return ""
	}
	var lines []string
	for i, row := range t.Texts() {
		for c, text := range row {
			if text == figure.Unknown {
				continue
			}
			quote := Markdown
			if c == 0 && i > 0 {
				quote = quoteName
			}
			row[c] = strings.ReplaceAll(quote(strings.ReplaceAll(text, "\n", " ")), "|", `\|`)
		}
		if lines = append(lines, "| "+strings.Join(row, " | ")+" |"); i == 0 {
			lines = append(lines, "|---"+strings.Repeat("|--:", len(row)-1)+"|")
		}
	}
	return strings.Join(lines, "\n")
}

// Markdown returns text as one line that shows just that text. A backslash does not stop GitHub from making a link,
// a mention or an emoji, so a word that could become one is put in a code span.
func Markdown(text string) string {
	words := strings.Fields(plaintext.Terminal(text))
	for i, word := range words {
		if activeWord.MatchString(word) || i == 0 && listMark.MatchString(word) {
			words[i] = CodeSpan(word)
		} else {
			words[i] = escapes.Replace(word)
		}
	}
	return strings.Join(words, " ")
}

var (
	activeWord = regexp.MustCompile("(?i)[@#$>&|`\\\\]|<[^0-9]|://|www\\.|:[\\w+-]+:|^---|^GH-")
	listMark   = regexp.MustCompile(`^([-+]|[0-9]+[.)])$`)
	escapes    = strings.NewReplacer("[", `\[`, "*", `\*`, "_", `\_`, "~", `\~`, "<", `\<`)
)

// CodeSpan quotes text, with a fence that is longer than any run of backquotes in it.
func CodeSpan(text string) string {
	text, fence := plaintext.Terminal(text), "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}
