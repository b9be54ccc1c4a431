package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testtarget"
)

func TestABUnderSudoUsesItsFolderWithTheUsersRights(t *testing.T) {
	t.Parallel()
	testenv.NeedRoot(t, "acting as sudo does")
	dir := testtarget.PublicDir(t)
	roots, users := filepath.Join(dir, "roots"), filepath.Join(dir, "users")
	if err := errors.Join(os.Mkdir(roots, 0o755), os.Mkdir(users, 0o755), os.Chown(users, 65534, 65534)); err != nil {
		t.Fatal(err)
	}
	ab := func(out string) *exec.Cmd {
		cmd := leadfootIn(t, dir, "ab", "-o", out, "--board=sim:pi4", "--rounds=3", "--warmup=0", "--arm=A=1",
			"--", "sleep", "0.02")
		cmd.Env = append(cmd.Env, "LEADFOOT_AS_ROOT=", "SUDO_UID=65534", "SUDO_GID=65534")
		return cmd
	}
	printed := abFailure(t, ab(roots))
	if left, err := os.ReadDir(roots); err != nil || len(left) > 0 || !strings.Contains(printed, "permission denied") {
		t.Errorf("root's folder holds %v (%v): %s", left, err, printed)
	}

	// A recording that only root may read is not read through a link.
	run, hidden := filepath.Join(users, "round001-arm00-baseline.lfr"), filepath.Join(roots, "hidden")
	if err := errors.Join(ab(users).Run(), os.Rename(run, hidden), os.Chown(hidden, 0, 0),
		os.Chmod(hidden, 0o600), os.Symlink(hidden, run)); err != nil {
		t.Fatal(err)
	}
	if printed := abFailure(t, ab(users)); !strings.Contains(printed, "permission denied") {
		t.Error(printed)
	}
}

func TestOnlyCommandsThatMeasureKeepRoot(t *testing.T) {
	var keep []string
	for _, newCommand := range commands {
		if cmd := newCommand(); needsRoot(cmd) {
			keep = append(keep, cmd.Name())
		}
	}
	slices.Sort(keep)
	if got := strings.Join(keep, " "); got != "ab bench calibrate demo doctor model monitor restore run tune" {
		t.Error(got)
	}
}
