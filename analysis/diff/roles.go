package diff

import (
	"leadfoot/analysis/diff/internal/cct"
	"leadfoot/analysis/internal/measure/stackprof"
	"leadfoot/internal/warning"
)

// addRoles divides each side's total, unless its division is unknown.
func (r *Report) addRoles(a, b []cct.Run, unknownA, unknownB bool) {
	inA, inB := meansByRole(a), meansByRole(b)
	r.Roles = []Role{}
	for _, name := range stackprof.Roles {
		if inA[name]+inB[name] == 0 {
			continue
		}
		role := Role{Name: string(name)}
		if !unknownA {
			role.A = new(inA[name])
		}
		if !unknownB {
			role.B = new(inB[name])
		}
		if !unknownA && !unknownB {
			role.Delta = new(inB[name] - inA[name])
		}
		r.Roles = append(r.Roles, role)
	}
	if len(r.Roles) == 1 && r.Roles[0].Name == string(stackprof.Application) {
		r.Roles = r.Roles[:0]
	}
	if len(r.Roles) > 0 && (unknownA || unknownB) {
		r.warn(warning.CollectorUnknown,
			"the energy caused by GC is not known in every run, so in those runs all code is given the same power; "+
				"\"leadfoot report\" says why, and --sample cpu divides CPU time by role")
	}
}

func meansByRole(runs []cct.Run) map[stackprof.Role]float64 {
	mean := map[stackprof.Role]float64{}
	for _, run := range runs {
		plain := make([]bool, len(run.Names))
		for i, name := range run.Names {
			plain[i] = stackprof.Application.Enter(name) == stackprof.Application
		}
		for _, s := range run.Samples {
			role := stackprof.Application
			for _, name := range s.Stack {
				if !plain[name] {
					role = role.Enter(run.Names[name])
				}
			}
			mean[role] += s.Weight / float64(len(runs))
		}
	}
	return mean
}
