package selftest

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"leadfoot/internal/test/testboard"
)

func put(t *testing.T, root string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

// stored returns a file's text, and the code of each check after its topic.
func stored(t *testing.T, path string) (text string, codes []string) {
	t.Helper()
	data, err := os.ReadFile(path)
	var s summary
	if err != nil || json.Unmarshal(data, &s) != nil || len(data) > 8<<10 {
		t.Fatalf("%v: %s", err, data)
	}
	for _, c := range s.Checks {
		codes = append(codes, c.Topic+" "+c.Code)
	}
	return string(data), codes
}

// The board is a folder of files, so its meter does not move and its clocks obey nothing.
func TestFaultyBoardIsPutBackAndNothingPrivateIsStored(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	t.Setenv("LEADFOOT_CONFIG_DIR", t.TempDir())
	t.Setenv("GODEBUG", "private=1")
	t.Setenv("USER", "private")
	root := testboard.New(t)
	put(t, root, map[string]string{
		"proc/sys/kernel/osrelease": "6.12.3-private+", "proc/sys/kernel/hostname": "private",
		"proc/device-tree/serial-number": "private", "proc/cpuinfo": "Serial : private",
		"sys/class/hwmon/hwmon0/name": "private", "sys/class/hwmon/hwmon0/power1_label": "private",
		"sys/class/hwmon/hwmon0/power1_input": "3000000",
	})
	before, file := testboard.Settings(root), filepath.Join(t.TempDir(), "private.json")
	for _, c := range []struct {
		meter string
		want  []string
	}{
		{"hwmon:device=private,rail=private", []string{"meter load_not_seen", "cap cap_ignored", "settings passed"}},
		{"serial:dev=" + root + "/private", []string{"run run_failed", "settings passed"}},
	} {
		var out strings.Builder
		err := Run(t.Context(), &out, Options{Root: root, Meter: c.meter, File: file})
		text, codes := stored(t, file)
		missing := slices.ContainsFunc(c.want, func(code string) bool { return !slices.Contains(codes, code) })
		if err == nil || missing || !strings.Contains(out.String(), "private") {
			t.Errorf("%s: got %v and %v, want %v:\n%s", c.meter, err, codes, c.want, &out)
		}
		// Every path has a slash.
		if strings.Contains(text, "private") || strings.Contains(text, "/") {
			t.Errorf("the file holds something private:\n%s", text)
		}
		if !maps.Equal(testboard.Settings(root), before) || testboard.Journalled(root) {
			t.Errorf("the board was not put back: %v", testboard.Settings(root))
		}
	}
}

func TestInterruptPutsTheBoardBackAndKeepsTheEarlierFile(t *testing.T) {
	root, file := testboard.New(t), filepath.Join(t.TempDir(), "result.json")
	const earlier = `{"leadfoot_self_test": 1}`
	put(t, "/", map[string]string{file: earlier})
	before := testboard.Settings(root)
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		for !testboard.Journalled(root) && ctx.Err() == nil {
			time.Sleep(time.Millisecond)
		}
		interrupt()
	}()
	err := Run(ctx, &strings.Builder{}, Options{Root: root, File: file})
	if text, _ := stored(t, file); err == nil || !strings.Contains(err.Error(), "interrupted") || text != earlier+"\n" {
		t.Errorf("got %v, and the file holds %s", err, text)
	}
	if !maps.Equal(testboard.Settings(root), before) || testboard.Journalled(root) {
		t.Errorf("the board was not put back: %v", testboard.Settings(root))
	}
}

// This Pi 5 has no mailbox, as under a kernel that is not Raspberry Pi's, and the user has given it a title.
func TestOwnMeterThatCannotBeOpenedIsNoFault(t *testing.T) {
	config := t.TempDir()
	t.Setenv("LEADFOOT_CONFIG_DIR", config)
	put(t, config, map[string]string{"boards/mine.toml": "title = \"private\"\nmeter = \"pmic\""})
	p, err := newPlan(Options{Root: testboard.Fixture(t, "pi5"), Board: "mine"})
	if err != nil {
		t.Fatal(err)
	}
	e := &evidence{board: p.board, noOwnMeter: p.noOwnMeter, loaded: &observation{}}
	if c := e.checkPower()[0]; p.Meter != noMeter || isFault(c) || !strings.Contains(c.Text, "no /dev/vcio") {
		t.Errorf("the meter is %q, and its check %+v", p.Meter, c)
	}
	if model := summarise(&evidence{board: p.board}, nil).Model; model != "" {
		t.Errorf("the file would hold %q", model)
	}
}
