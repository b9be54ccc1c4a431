package plan

import "leadfoot/recording"

// FastestDomain returns the first domain with the highest top clock, whose steps are the caps that an
// experiment can choose from. It has no steps on a board without cpufreq.
func FastestDomain(board recording.Board) (fastest recording.Domain) {
	top := 0
	for _, d := range board.Domains {
		if n := len(d.StepsKHz); n > 0 && d.StepsKHz[n-1] > top {
			fastest, top = d, d.StepsKHz[n-1]
		}
	}
	return fastest
}
