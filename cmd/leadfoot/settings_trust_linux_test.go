package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// inProject prepares a script of the user nobody under sudo, in a folder whose settings are that user's own at first.
func inProject(t *testing.T, settings, script string) *invocation {
	t.Helper()
	return underSudo(t, "mkdir project; cd project; cat >leadfoot.toml <<'EOF'\n"+settings+"\nEOF\n"+
		"chmod 644 leadfoot.toml; chown 65534 . leadfoot.toml\n"+script)
}

func TestOnlyTheUsersOwnFileRunsCommands(t *testing.T) {
	t.Parallel()
	const ab = "; leadfoot ab --board sim:pi4 --arm A=1 --rounds 3 --warmup 0 --no-follow -- true"
	for change, refusal := range map[string]string{
		"true":                  "",
		"chown 0 leadfoot.toml": "",
		"chown 0:0 leadfoot.toml; chmod g+w leadfoot.toml":  "",
		"export LEADFOOT_AS_ROOT=1":                         "",
		"chown 1234 leadfoot.toml":                          "belongs to user 1234",
		"export SUDO_UID=":                                  "belongs to user nobody",
		"chmod o+w leadfoot.toml":                           "chmod go-w",
		"chgrp 1234 leadfoot.toml; chmod g+w leadfoot.toml": "chmod go-w",
		"export SUDO_UID=4321; chown 4321:4321 . leadfoot.toml; chmod g+w leadfoot.toml": "",
		"mv leadfoot.toml mine; ln -s mine leadfoot.toml; chown -h 1234 leadfoot.toml":   "belongs to user 1234",
		"mv leadfoot.toml theirs; ln -s theirs leadfoot.toml; chown 1234 theirs":         "belongs to user 1234",
	} {
		v := inProject(t, `prepare = "touch ran"`, change+ab)
		err := v.Run()
		_, notRun := os.Stat(filepath.Join(v.Dir, "project", "ran"))
		if allowed := refusal == ""; (err == nil) != allowed || (notRun == nil) != allowed ||
			!strings.Contains(v.stderr.String(), refusal) {
			t.Errorf("after %s: %v, %v\n%s", change, err, notRun, &v.stderr)
		}
	}
}

func TestAnotherUsersFileSetsOnlyWhatIsHarmless(t *testing.T) {
	t.Parallel()
	const script = "chown 1234 leadfoot.toml; leadfoot "
	const ab = "ab --board sim:pi4 --dry-run -- true"
	for setting, command := range map[string]string{
		`cleanup = "touch ran"`: ab, `load = "touch ran"`: ab, `ready = "touch ran"`: ab, `program = "a=touch ran"`: ab,
		`arm = "LD_PRELOAD=./a.so"`: ab, `sweep = "command=./a,./b"`: ab, `plan = "plan.toml"`: ab,
		`force = true`: "run true", `output = "elsewhere"`: "run true", `root = "tree"`: "restore",
	} {
		v := inProject(t, setting, script+command)
		if err := v.Run(); err == nil || !strings.Contains(v.stderr.String(), "leadfoot.toml:1: this file belongs") {
			t.Errorf("%s: %v\n%s", setting, err, &v.stderr)
		}
	}
	v := inProject(t, "rounds = 7\nprepare = 'touch ran'", script+"ab --arm A=1 --prepare '' --dry-run -- true")
	if v.finish(0); !strings.Contains(v.stdout.String(), "7 rounds") {
		t.Error(&v.stdout)
	}
}
