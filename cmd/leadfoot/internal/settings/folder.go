package settings

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"leadfoot/internal/plan"
)

// ReadStoredPlan is like [ReadPlan] for an experiment's folder. The flags leave out the arms, the programs and
// the inputs, which the harness reads from the folder itself.
func ReadStoredPlan(dir string) (command []string, flags []Setting, err error) {
	p, err := plan.ReadToRepeat(dir)
	if err != nil {
		return nil, nil, err
	}
	add := func(flag, value string) {
		flags = append(flags, Setting{Command: "ab", Flag: flag, Values: []string{value}, Where: dir})
	}
	// Empty values are set too, so that leadfoot.toml cannot add to the experiment.
	shared := valuesOf(p.Shared)
	add("policy", cmp.Or(shared["policy"], "stock"))
	add("governor", shared["governor"])
	rounds, until := p.Rounds, 0.0
	if p.Goal != nil {
		rounds, until = p.Goal.MostRounds, p.Goal.Until
	}
	add("rounds", strconv.Itoa(rounds))
	add("until", fmt.Sprintf("%.6g", 100*until))
	add("seed", strconv.FormatUint(p.Seed, 10))
	add("budget", fmt.Sprintf("%.6g", 100*p.Budget))
	add("prepare", p.Prepare)
	add("cleanup", p.Cleanup)
	add("ready", p.Ready)
	add("load", p.Load)
	add("ops", p.Operations)
	figures := Setting{Command: "ab", Flag: "figure", Where: dir}
	for _, f := range p.Figures {
		figures.Values = append(figures.Values, f.Name+"="+f.Pattern)
	}
	flags = append(flags, figures)
	add("timeout", cmp.Or(p.Timeout, "0"))
	add("keep-throttled", strconv.FormatBool(p.KeepThrottled))

	observers := valuesOf(strings.Fields(p.Setup["observers"]))
	add("events", cmp.Or(observers["events"], "auto"))
	add("profile", strconv.FormatBool(observers["profile"] == "true"))
	add("with-gctrace", strconv.FormatBool(observers["gctrace"] == "asked" || observers["gctrace"] == "true"))

	// A real board is detected again.
	if board, _, _ := strings.Cut(p.Setup["board"], " "); strings.HasPrefix(board, "sim:") {
		add("board", board)
		add("meter", "")
		add("local-meter", "")
	} else if meter, isLocal := strings.CutPrefix(p.Setup["meter"], plan.LocalMeterPrefix); isLocal {
		add("meter", "")
		add("local-meter", meter)
	} else if meter != "" {
		add("meter", meter)
		add("local-meter", "")
	}
	return p.Command, flags, nil
}

func valuesOf(entries []string) map[string]string {
	values := map[string]string{}
	for _, entry := range entries {
		key, value, _ := strings.Cut(entry, "=")
		values[key] = value
	}
	return values
}
