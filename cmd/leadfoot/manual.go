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

// manualEnd has the sections that no help text gives.
const manualEnd = `.SH EXIT STATUS
0 for success, 1 for failure and 2 for a mistake in the command line, but for
\fBrun\fR, which exits as its program does, and \fBbench\fR, which is a gate.
.SH ENVIRONMENT
.TP
.B LEADFOOT_CONFIG_DIR
A folder to use in place of \(ti/.config/leadfoot.
.TP
.B LEADFOOT_AS_ROOT
Set to 1 under sudo, it runs programs and opens paths as root, not as the calling user.
.SH FILES
.TP
.I \&./leadfoot.toml
Values for any flag. The command line overrides them.
.TP
.I \(ti/.config/leadfoot
A second leadfoot.toml, which the first overrides; calibrations; board profiles.
Under sudo it is the calling user's.
.TP
.I /run/leadfoot
The settings that a policy or an iio meter has changed, until they are put back.
.SH SEE ALSO
The full manual starts at /usr/share/doc/leadfoot/README.md.
`

func manual(root *cobra.Command) string {
	var b strings.Builder
	// A hyphen added to a flag's value would be copied with it, hence .nh, which .EE undoes.
	fmt.Fprintf(&b, ".TH LEADFOOT 1 \"\" \"leadfoot %s\"\n.nh\n.ad l\n.SH NAME\nleadfoot \\- %s\n", version.String(),
		roff(root.Short))
	listed := slices.DeleteFunc(slices.Clone(root.Commands()), func(cmd *cobra.Command) bool {
		return !cmd.IsAvailableCommand()
	})
	fmt.Fprintf(&b, ".SH SYNOPSIS\n.B leadfoot\n.I COMMAND\n[flags] [arguments]\n.SH DESCRIPTION\n%s\n",
		roff(root.Long))
	for _, cmd := range listed {
		fmt.Fprintf(&b, ".TP 12\n.B %s\n%s\n", cmd.Name(), roff(cmd.Short))
	}
	fmt.Fprintf(&b, ".PP\nTo begin:\n.PP\n.EX\n%s\n.EE\n.nh\n.SH COMMANDS\n", roff(root.Example))
	for _, cmd := range listed {
		describeCommand(&b, cmd)
	}
	return b.String() + manualEnd
}

func describeCommand(b *strings.Builder, cmd *cobra.Command) {
	fmt.Fprintf(b, ".SS %s\n", roff(cmd.UseLine()))
	for paragraph := range strings.SplitSeq(strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short)), "\n\n") {
		fmt.Fprintf(b, ".PP\n%s\n", roff(paragraph))
	}
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(f)
		name := "--" + f.Name
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) {
			usage += " (default " + f.DefValue + ")"
		}
		fmt.Fprintf(b, ".TP\n\\fB%s\\fR \\fI%s\\fR\n%s\n", roff(name), roff(value), roff(usage))
	})
	if cmd.Example != "" {
		fmt.Fprintf(b, ".PP\n.EX\n%s\n.EE\n.nh\n", roff(cmd.Example))
	}
}

// roff keeps text from being read as requests or escapes.
func roff(text string) string {
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "\n", "\n\\&", "µ", `\(mc`).Replace(text)
}
