package plan

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"leadfoot/internal/text/secret"
)

// PrivateDir is the folder, within an experiment's, that only its owner can
// read. It holds what failed runs printed, and the plan with its credentials if
// it has any. No report reads those files.
const PrivateDir = "private"

// OutputPath returns where the end of a failed run's output is kept.
func (p *Plan) OutputPath(t Trial) string {
	return filepath.Join(PrivateDir, fmt.Sprintf("round%03d-arm%02d.txt", t.Round, t.Arm))
}

// Pattern matches the name of a trial's recording without giving its arm's name.
func Pattern(t Trial) string { return fmt.Sprintf("round%03d-arm%02d-*.lfr", t.Round, t.Arm) }

// Masked returns a copy of the plan that can be shared: it has no credentials,
// and its arms still have different names.
func (p Plan) Masked() *Plan {
	p.Command, p.Shared = secret.MaskArgs(p.Command), secret.MaskArgs(p.Shared)
	for _, text := range []*string{&p.Prepare, &p.Cleanup, &p.Ready, &p.Load, &p.Operations} {
		*text = secret.Mask(*text)
	}
	if p.Live != nil {
		p.Live = new(*p.Live)
		p.Live.Switch = secret.Mask(p.Live.Switch)
	}
	p.Figures = slices.Clone(p.Figures)
	for i, f := range p.Figures {
		p.Figures[i].Pattern = secret.Mask(f.Pattern)
	}
	p.Programs = slices.Clone(p.Programs)
	for i, program := range p.Programs {
		p.Programs[i].Command = secret.MaskArgs(program.Command)
	}
	setup := map[string]string{}
	for key, value := range p.Setup {
		if key == Input {
			value = secret.Masked // A digest would let anyone test guesses of a password in it.
		}
		setup[secret.Mask(key)] = secret.Mask(value)
	}
	p.Setup = setup

	arms := make([]Arm, len(p.Arms))
	renamed, taken := map[string]string{}, map[string]bool{}
	for i, a := range p.Arms {
		arms[i] = a.masked()
		for name, n := arms[i].Name, 2; taken[arms[i].Label()]; n++ {
			arms[i].Name = fmt.Sprintf("%s #%d", name, n)
		}
		renamed[a.Name], taken[arms[i].Label()] = arms[i].Name, true
	}
	for i, a := range arms {
		arms[i].ControlOf, arms[i].ComparedWith = renamed[a.ControlOf], renamed[a.ComparedWith]
	}
	p.Arms = arms
	return &p
}

func (a Arm) masked() Arm {
	var env map[string]string
	if a.Env != nil {
		env = map[string]string{}
	}
	for _, entry := range a.Environ() {
		masked := secret.MaskArgs([]string{entry})[0]
		key, value, _ := strings.Cut(masked, "=")
		// A name that was made from the settings holds their values without quotes.
		env[key], a.Name = value, strings.Replace(a.Name, entry, masked, 1)
	}
	a.Name, a.Env, a.Command = secret.Mask(a.Name), env, secret.MaskArgs(a.Command)
	return a
}
