package plan

import "slices"

// IsBroken reports whether a round was begun by a job of "ab --round", and is not whole. jobs has the job of each of
// the round's stored runs, or "" for a run that no job made. The runs of such a round may be of different boards.
func (p *Plan) IsBroken(round int, jobs []string) bool {
	isAnotherJob := func(job string) bool { return job != jobs[0] }
	isCutShort := len(jobs) > 0 && jobs[0] != "" && len(jobs) < len(p.StageOf(round).Arms)
	return isCutShort || slices.ContainsFunc(jobs, isAnotherJob)
}
