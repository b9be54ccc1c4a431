package compare

import (
	"cmp"
	"maps"
	"slices"

	"leadfoot/analysis/internal/measure"
	"leadfoot/analysis/internal/result"
	"leadfoot/internal/stats"
)

func meanFigures(runs []*result.TrialFigures) (mean result.TrialFigures) {
	for i, field := range mean.All() {
		var values []*float64
		for _, run := range runs {
			if run != nil {
				values = append(values, *run.All()[i])
			}
		}
		*field = meanOfKnown(values)
	}
	mean.GCCost = meanCost(runs)
	var live, goal []*float64
	for _, run := range runs {
		if run != nil {
			live, goal = append(live, run.LiveHeapBytes), append(goal, run.HeapGoalBytes)
		}
	}
	mean.LiveHeapBytes, mean.HeapGoalBytes = meanOfKnown(live), meanOfKnown(goal)
	values := map[result.TrialMetric][]*float64{}
	for _, run := range runs {
		for i := 0; run != nil && i < len(run.Metrics); i++ {
			key := run.Metrics[i].Key()
			if values[key] == nil {
				mean.Metrics = append(mean.Metrics, key)
			}
			values[key] = append(values[key], run.Metrics[i].Value)
		}
	}
	for i, key := range mean.Metrics {
		mean.Metrics[i].Value = meanOfKnown(values[key])
	}
	return mean
}

// meanCost has the method that most of the runs have.
func meanCost(runs []*result.TrialFigures) *result.GCCost {
	known := slices.DeleteFunc(slices.Clone(runs), func(run *result.TrialFigures) bool {
		return run == nil || run.GCCost == nil
	})
	if len(known) == 0 {
		return nil
	}
	mean, methods := &result.GCCost{}, map[string]int{}
	for _, run := range known {
		mean.Add(run.GCCost, 1/float64(len(known)))
		method := run.GCCost.Method
		if methods[method]++; methods[method] > methods[mean.Method] {
			mean.Method = method
		}
	}
	return mean
}

// medianCurve ends at the longest window that fits in every run.
func medianCurve(curves [][]result.Utilisation) []result.Utilisation {
	median := []result.Utilisation{}
	for i, window := range measure.UtilisationWindowsS {
		var pauses, marking []float64
		for _, curve := range curves {
			if i >= len(curve) {
				return median
			}
			if pauses = append(pauses, curve[i].Pauses); curve[i].Marking != nil {
				marking = append(marking, *curve[i].Marking)
			}
		}
		if len(pauses) == 0 {
			break
		}
		u := result.Utilisation{WindowS: window, Pauses: stats.Median(pauses)}
		if len(marking) > len(pauses)/2 {
			u.Marking = new(stats.Median(marking))
		}
		median = append(median, u)
	}
	return median
}

func frequencyShares(seconds map[[2]int]float64) []result.FrequencyShare {
	keys := slices.SortedFunc(maps.Keys(seconds), func(a, b [2]int) int { return cmp.Or(a[0]-b[0], a[1]-b[1]) })
	total, shares := map[int]float64{}, []result.FrequencyShare{}
	for _, key := range keys {
		total[key[0]] += seconds[key]
	}
	for _, key := range keys {
		shares = append(shares, result.FrequencyShare{Domain: key[0], KHz: key[1], Share: seconds[key] / total[key[0]]})
	}
	return shares
}

func meanOfKnown(values []*float64) *float64 {
	var sum, n float64
	for _, v := range values {
		if v != nil {
			sum, n = sum+*v, n+1
		}
	}
	return result.Quotient(&sum, &n)
}
