package powerfile

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"leadfoot/internal/text/plaintext"
)

// Some files have a row for each channel, and a column that says which. Read as one series, they would give the
// mean of the channels.

// allChannels is the choice that reads every row.
const allChannels = "all"

var (
	channelWords = []string{
		"channel", "chan", "ch", "rail", "sensor", "entity", "device", "dev", "metric", "measurement", "field", "zone",
		"domain", "socket", "node", "host", "address", "addr", "port", "gpu", "meter", "component", "series", "topic",
	}
	// vagueWords also head the name of a benchmark's phase, or the number of a sample.
	vagueWords = []string{"name", "source", "id", "index", "identifier"}
)

func (ch *chooser) isChannelHeading(i int) bool { return ch.isHeadedBy(i, channelWords) }

func (ch *chooser) isHeadedBy(i int, words []string) bool {
	return ch.labels[i].of == "" &&
		slices.ContainsFunc(wordsOf(ch.heading(i)), func(w string) bool { return slices.Contains(words, w) })
}

func sameChannel(a, b string) bool {
	return strings.EqualFold(strings.TrimRight(a, ":"), strings.TrimRight(b, ":"))
}

// inChannel returns the test for the rows of a channel, given as NAME, COLUMN=NAME, turn=N or turn=N/TURNS.
// The test sets doubt if it can no longer tell whose turn it is.
func (ch *chooser) inChannel(choice string, doubt *error) func(line) bool {
	var columns []int
	heading, name, hasColumn := strings.Cut(choice, "=")
	for i := range ch.labels {
		if hasColumn && (strings.EqualFold(ch.heading(i), heading) || heading == strconv.Itoa(i+1)) {
			columns, choice = []int{i}, name
			break
		}
		if ch.shape(i) == textual || ch.isChannelHeading(i) || ch.isHeadedBy(i, vagueWords) {
			columns = append(columns, i)
		}
	}
	var turn, turns int
	if n, _ := fmt.Sscanf(choice, "turn=%d/%d", &turn, &turns); n > 0 {
		return ch.inTurn(turn, turns, doubt)
	}
	return func(l line) bool {
		cells := ch.sep.split(string(l.text))
		return slices.ContainsFunc(columns, func(i int) bool { return sameChannel(cellAt(cells, i), choice) })
	}
}

// findChannels refuses a table with several channels. Otherwise it returns the columns that name its one channel.
func (ch *chooser) findChannels() (naming []int, err error) {
	for i, l := range ch.labels {
		if l.of != "" || ch.isUnitColumn(i) || ch.shape(i) != textual && ch.shape(i) != numeric {
			continue
		}
		names, changes := ch.namesIn(i)
		switch {
		case len(names) == 1 && ch.isChannelHeading(i) && ch.shape(i) == textual:
			naming = append(naming, i)
		case len(names) < 2 || len(names) > len(ch.rows)/2:
		case ch.isChannelHeading(i) && (ch.shape(i) == textual || len(names) <= 16),
			ch.shape(i) == textual && ch.isHeadedBy(i, vagueWords) && (changes >= 2*len(names) || ch.timeFalls()),
			ch.shape(i) == textual && changes > len(ch.rows)/2 && !slices.Contains(names, ""),
			len(names) <= 16 && ch.takesTurns(i, len(names)):
			return nil, ch.askChannel(i, names)
		}
	}
	return naming, nil
}

func (ch *chooser) timeFalls() bool {
	all, _ := ch.timeSeries()
	return len(all) > 0 && !slices.IsSorted(all[0].times)
}

// namesIn lists a column's values in their order, and counts the rows in which it changes.
func (ch *chooser) namesIn(i int) (names []string, changes int) {
	seen := map[string]bool{}
	for r, row := range ch.rows {
		name := cellAt(row, i)
		if !seen[name] {
			seen[name], names = true, append(names, name)
		}
		if r > 0 && name != cellAt(ch.rows[r-1], i) {
			changes++
		}
	}
	return names, changes
}

// takesTurns reports whether a column goes round a number of whole values, and another's level goes round with it.
// A sample's place in a packet goes round too, but nothing follows it.
func (ch *chooser) takesTurns(i, turns int) bool {
	outOfTurn := 0
	for r, row := range ch.rows[turns:] {
		if cell := cellAt(row, i); cell != cellAt(ch.rows[r], i) || strings.ContainsAny(cell, ".,") {
			outOfTurn++
		}
	}
	_, changes := ch.namesIn(i)
	goesRound := len(ch.rows) >= 4*turns && 10*outOfTurn < changes && 2*changes > len(ch.rows)
	return goesRound && slices.ContainsFunc(ch.unused(), func(other int) bool {
		var fromLastRow, fromLastTurn float64
		values := make([]float64, min(len(ch.rows), 2000))
		for r := range values {
			if values[r] = looseNumber(ch.rows[r][other]); r >= turns {
				fromLastRow += math.Abs(values[r] - values[r-1])
				fromLastTurn += math.Abs(values[r] - values[r-turns])
			}
		}
		return other != i && ch.labels[other].of != timing && fromLastRow > 1.2*fromLastTurn
	})
}

func (ch *chooser) askChannel(i int, names []string) error {
	choice := names[0]
	if ch.shape(i) != textual || strings.Contains(choice, "=") || choice == allChannels {
		choice = fmt.Sprint(i+1, "=", choice)
	}
	return fmt.Errorf("the file has rows of several channels: column %s holds %.60q; "+
		"choose one, as in %s, or pass --channel all if the rows are one series",
		ch.describe([]int{i}), names[:min(len(names), 40)], plaintext.Command([]string{"--channel", choice}))
}
