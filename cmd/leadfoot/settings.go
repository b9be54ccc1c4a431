package main

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"leadfoot/cmd/leadfoot/internal/settings"
	"leadfoot/internal/caller"
)

const settingsFile = "leadfoot.toml"

// applySettings gives cmd's flags their values from leadfoot.toml. The command
// line overrides the working folder's file, which overrides the user's. Within a
// file, a command's table overrides the top.
func applySettings(cmd *cobra.Command) error {
	var paths []string
	if !inConfigDir() {
		paths = append(paths, settingsFile)
	}
	folderFiles := len(paths)
	if dir, err := caller.ConfigDir(); err == nil {
		paths = append(paths, filepath.Join(dir, settingsFile))
	}
	for i, path := range paths {
		if _, err := caller.Lstat(path); errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			continue // A folder that we may not enter holds no settings of ours.
		}
		all, err := settings.Read(path)
		if err != nil {
			return err
		}
		for _, table := range []string{cmd.Name(), ""} {
			for _, s := range all {
				if s.Command != table {
					continue
				}
				if s.OfFolder = i < folderFiles; s.OfFolder && s.Flag == "as-root" {
					return fmt.Errorf("%s: a folder's settings cannot give its programs root; pass --as-root yourself",
						s.Where)
				}
				if err := applySetting(cmd, s); err != nil {
					return fmt.Errorf("%s: %w", s.Where, err)
				}
			}
		}
		if err := checkTables(cmd.Root(), all); err != nil {
			return err
		}
	}
	return nil
}

func applySetting(cmd *cobra.Command, s settings.Setting) error {
	flag := cmd.Flags().Lookup(s.Flag)
	namesOutput := s.Flag == "output" || s.Flag == "force"
	writesReport := slices.Contains([]string{"report", "diff", "model"}, cmd.Name())
	switch {
	case flag == nil && s.Command != "":
		return fmt.Errorf("%s has no flag --%s; \"leadfoot %[1]s --help\" lists its flags", s.Command, s.Flag)
	case flag == nil:
		hasFlag := func(c *cobra.Command) bool { return c.Flags().Lookup(s.Flag) != nil }
		if hasEveryCommand && !slices.ContainsFunc(cmd.Root().Commands(), hasFlag) {
			return fmt.Errorf("no command has a flag --%s; \"leadfoot help COMMAND\" lists a command's flags", s.Flag)
		}
		return nil
	case s.Flag == "round": // Every job would run the same one.
		return errors.New("--round differs for each job, so it goes on the command line; did you mean rounds?")
	case flag.Changed:
		return nil
	// At the top these mean the recording, which a report must not replace.
	case s.Command == "" && namesOutput && writesReport:
		return nil
	}
	if s.OfFolder {
		if err := checkFolderSetting(s); err != nil {
			return err
		}
		_ = cmd.Flags().SetAnnotation(s.Flag, ofFolder, []string{}) // The flag exists.
	}
	_ = cmd.Flags().SetAnnotation(s.Flag, origin, []string{s.Where}) // The flag exists.
	if len(s.Values) != 1 && !repeats(flag) {
		return fmt.Errorf("%s takes one value, not a list", s.Flag)
	}
	for _, value := range s.Values {
		if err := cmd.Flags().Set(s.Flag, value); err != nil {
			return err
		}
	}
	return nil
}

// origin is the annotation that says where in a file a flag was set.
const origin = "origin"

func fromSettings(f *pflag.Flag) bool { return f != nil && f.Annotations[origin] != nil }

// settingsInEffect lists the flags that came from files, or is empty.
func settingsInEffect(cmd *cobra.Command) string {
	var origins, all []string
	flags := map[string][]string{}
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if !fromSettings(f) {
			return
		}
		where := f.Annotations[origin][0]
		if flags[where] = append(flags[where], "--"+f.Name); len(flags[where]) == 1 {
			origins = append(origins, where)
		}
	})
	for _, where := range origins {
		all = append(all, strings.Join(flags[where], " ")+" from "+where)
	}
	return strings.Join(all, ", ")
}

// hasEveryCommand is false where a file shared with a board names commands and
// flags that this build lacks.
const hasEveryCommand = runtime.GOOS == "linux"

func checkTables(root *cobra.Command, all []settings.Setting) error {
	for _, s := range all {
		named := func(c *cobra.Command) bool { return c.Name() == s.Command }
		if hasEveryCommand && s.Command != "" && !slices.ContainsFunc(root.Commands(), named) {
			return fmt.Errorf("%s: [%s] is not a command; \"leadfoot help\" lists them", s.Where, s.Command)
		}
	}
	return nil
}
