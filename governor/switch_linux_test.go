package governor

import (
	"maps"
	"strings"
	"testing"

	"leadfoot/boards"
	"leadfoot/internal/test/testboard"
	"leadfoot/recording"
)

func TestSwitchIsPutBack(t *testing.T) {
	for name, end := range map[string]func(*Switch) error{
		"by Stop": (*Switch).Stop,
		"by the keeper when the harness dies": func(s *Switch) error {
			_, _ = s.stdin.Close(), s.lock.Close()
			return s.keeper.Wait()
		},
		"by restore when both are killed": func(s *Switch) error {
			_, _, _ = s.keeper.Process.Kill(), s.keeper.Wait(), s.lock.Close()
			_, err := Restore(s.tree.Root)
			return err
		},
	} {
		root := testboard.New(t)
		want := testboard.Settings(root)
		s, err := StartSwitch(root, "performance")
		if err != nil {
			t.Fatal(err)
		}
		if got := testboard.Get(root, "policy0/scaling_governor"); got != "performance" {
			t.Errorf("%s: the kernel's governor is %s", name, got)
		}
		// The kernel forgets a governor's settings, and another program chooses for domain 1.
		testboard.Set(t, root, "ondemand/up_threshold", "95")
		testboard.Set(t, root, "policy1/scaling_governor", "schedutil")
		want["policy1/scaling_governor"] = "schedutil\n"
		if err := end(s); err != nil {
			t.Fatal(name, err)
		}
		if got := testboard.Settings(root); !maps.Equal(got, want) {
			t.Errorf("%s:\n got %q\nwant %q", name, got, want)
		}
	}
}

func TestSwitchOutlastsEachGovernorAndKeepsOthersOut(t *testing.T) {
	root, discard := testboard.New(t), recording.SinkFunc(func(recording.Event) {})
	s, err := StartSwitch(root, "performance")
	if err != nil {
		t.Fatal(err)
	}
	defer s.Stop() //nolint:errcheck // TestSwitchIsPutBack checks it.
	for _, o := range []Options{{Switch: s}, {Switch: s, Spec: Spec{name: nameAlways, kHz: 900_000}}, {}} {
		o.Root = root
		g, err := Prepare(o, discard)
		if err != nil {
			t.Fatal(err)
		}
		if err := g.Stop(); err != nil || testboard.Get(root, "policy0/scaling_governor") != "performance" {
			t.Errorf("%s ended the switch: %v", o.Spec, err)
		}
	}
}

func TestSwitchRefusals(t *testing.T) {
	root := testboard.New(t)
	domains, err := boards.Domains(root)
	if err != nil {
		t.Fatal(err)
	}
	for want, err := range map[string]error{
		"choose from conservative, ondemand": CheckSwitch(root, "turbo", domains),
		"always:F,via=userspace":             CheckSwitch(root, "userspace", domains),
		"has no cpufreq":                     CheckSwitch(root, "ondemand", nil),
		"cannot run under":                   Spec{userspace: true}.CheckUnder("ondemand"),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
