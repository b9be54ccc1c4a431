package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"leadfoot/cmd/leadfoot/internal/settings"
	"leadfoot/internal/caller"
)

// The working folder may be a clone of a stranger's repository, so its leadfoot.toml may do less than the user's own.

// notForFolders says what each flag does that a folder's settings may not set.
var notForFolders = map[string]string{
	"on":            "send your program to another machine",
	"ssh":           "name the command that reaches a board",
	"listen":        "open a port",
	"switch":        "change a running process",
	"write-runtime": "change a running process",
}

// activeMeters says what each kind of meter does that does more than read.
var activeMeters = map[string]string{
	"command": "name a meter that runs a program",
	"scpi":    "name a meter that sends commands to a host or a device",
	"ppk2":    "name a meter that switches a board's power",
}

// notForOthers are the flags that run something or say which files are written. A folder's file may set them only
// if it is the user's own. An arm can name a command, or a variable such as LD_PRELOAD.
var notForOthers = []string{
	"prepare", "cleanup", "load", "ready", "program", "arm", "sweep", "plan",
	"output", "force", "dir", "file", "keep", "root",
}

// checkFolderSetting refuses a setting that only the user may give.
func checkFolderSetting(s settings.Setting) error {
	if s.Foreign != "" && slices.Contains(notForOthers, s.Flag) {
		return fmt.Errorf("this file %s, so it cannot set %s, which would act with your rights. If you trust it, "+
			"make it yours alone (chown, chmod go-w) or pass --%[2]s yourself. If not, work in another folder",
			s.Foreign, s.Flag)
	}
	for _, value := range s.Values {
		deed := notForFolders[s.Flag]
		if slices.Contains([]string{"meter", "local-meter", "second-meter"}, s.Flag) {
			kind, _, _ := strings.Cut(value, ":")
			deed = activeMeters[strings.ToLower(strings.TrimSpace(kind))]
		}
		if switchesOff := value == "" || s.Flag == "write-runtime" && value == "false"; deed != "" && !switchesOff {
			return fmt.Errorf("a folder's settings cannot %s. If you want that, pass --%s yourself, or move the "+
				"line to ~/.config/leadfoot/%s. If not, delete it", deed, s.Flag, settingsFile)
		}
	}
	return nil
}

// ofFolder is the annotation of a flag that the working folder's settings have set.
const ofFolder = "of-folder"

func fromFolder(f *pflag.Flag) bool { return f != nil && f.Annotations[ofFolder] != nil }

// inConfigDir reports whether the working folder is the one that holds the user's own settings.
func inConfigDir() bool {
	dir, err := caller.ConfigDir()
	if err != nil {
		return false
	}
	own, ownErr := caller.Stat(dir)
	here, hereErr := caller.Stat(".")
	return ownErr == nil && hereErr == nil && os.SameFile(own, here)
}
