package analysis

import (
	"strconv"

	"leadfoot/analysis/internal/figure"
	"leadfoot/internal/plaintext"
)

// A Metric is the result of one metric of an MDL file for one focus.
type Metric struct {
	Name  string   `json:"name"`
	Focus string   `json:"focus"`
	Value *float64 `json:"value"`
	Units string   `json:"units"`
}

func (r *Report) addMetrics() error { return nil }

// metricHead names the cells of metricRows.
var metricHead = []string{"Metric", "focus", "value", "units"}

func (r *Report) metricRows() (rows [][]string) {
	for _, m := range r.Metrics {
		value := figure.Unknown
		if v := m.Value; v != nil && *v == float64(int64(*v)) {
			value = strconv.FormatInt(int64(*v), 10)
		} else if v != nil {
			value = strconv.FormatFloat(*v, 'g', 6, 64)
		}
		rows = append(rows, []string{plaintext.Terminal(m.Name), plaintext.Terminal(m.Focus), value, plaintext.Terminal(m.Units)})
	}
	return rows
}
