package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"leadfoot/internal/version"
)

func init() { commands = append(commands, manualCommand) }

// manualCommand makes the man page from the help texts, so the two cannot
// differ. cobra's own generator would link Markdown and YAML libraries.
func manualCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "manual",
		Short:  "Print the man page",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), manual(cmd.Root()))
			return err
		},
	}
}

func manual(root *cobra.Command) string {
	var b strings.Builder
	fmt.Fprintf(&b, ".TH LEADFOOT 1 \"\" \"leadfoot %s\"\n.SH NAME\nleadfoot \\- %s\n.SH COMMANDS\n", version.String(), roff(root.Short))
	for _, cmd := range root.Commands() {
		if !cmd.IsAvailableCommand() {
			continue
		}
		fmt.Fprintf(&b, ".SS %s\n.nf\n%s\n.fi\n", roff(cmd.UseLine()), roff(cmp.Or(cmd.Long, cmd.Short)))
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			value, usage := pflag.UnquoteUsage(f)
			name := "--" + f.Name
			if f.Shorthand != "" {
				name = "-" + f.Shorthand + ", " + name
			}
			if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) {
				usage += " (default " + f.DefValue + ")"
			}
			fmt.Fprintf(&b, ".TP\n\\fB%s\\fR \\fI%s\\fR\n%s\n", roff(name), roff(value), roff(usage))
		})
		if cmd.Example != "" {
			fmt.Fprintf(&b, ".PP\n.EX\n%s\n.EE\n", roff(cmd.Example))
		}
	}
	b.WriteString(".SH FILES\n.TP\n./leadfoot.toml, ~/.config/leadfoot/leadfoot.toml\nValues for any flag.\n" +
		".TP\n/usr/share/doc/leadfoot\nThe full manual.\n")
	return b.String()
}

// roff keeps text from being read as requests or escapes.
func roff(text string) string {
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "\n", "\n\\&", "µ", `\(mc`).Replace(text)
}
