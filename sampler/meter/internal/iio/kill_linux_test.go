package iio

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/iiodev"
	"leadfoot/internal/linux/journal"
	"leadfoot/internal/linux/sysfs"
	"leadfoot/sampler/meter/internal/device"
)

const journalFile = "run/leadfoot/iio:device0.json"

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openCapture(t *testing.T, root string) *capture {
	t.Helper()
	d, err := Open(root, Opts{Channel: "voltage0", Span: 3.3}, &device.VirtualClock{})
	must(t, err)
	return d.(*capture)
}

// killedRun returns a tree as a kill leaves it, which only closes the node.
func killedRun(t *testing.T) string {
	t.Helper()
	root := newTree(t)
	must(t, unix.Close(openCapture(t, root).FD))
	return root
}

func TestNextCaptureUndoesAKilledOne(t *testing.T) {
	root := killedRun(t)
	must(t, openCapture(t, root).Close())
	wantUntouched(t, root)
	if sysfs.Root(root).Exists(journalFile) {
		t.Error("the journal was left")
	}
}

func TestRestoreUndoesAKilledCapture(t *testing.T) {
	root := killedRun(t)
	restored, err := iiodev.Restore(root)
	must(t, err)
	wantUntouched(t, root)
	if want := (journal.Setting{Path: filepath.Join(root, folder, "in_voltage0_sampling_frequency"),
		Value: "1600"}); !slices.Contains(restored, want) {
		t.Errorf("%v is not among %v", want, restored)
	}
	if again, err := iiodev.Restore(root); err != nil || again != nil {
		t.Errorf("a second time: %v, %v", again, err)
	}
}

func TestRestoreLeavesANewDeviceOfTheSameNumberAlone(t *testing.T) {
	root := killedRun(t)
	dir := filepath.Join(root, folder)
	must(t, os.Rename(dir, filepath.Join(root, "unloaded")))
	must(t, os.CopyFS(dir, os.DirFS(filepath.Join(root, "unloaded"))))
	restored, err := iiodev.Restore(root)
	if err != nil || restored != nil || sysfs.Root(dir).Text("in_voltage0_sampling_frequency") != "3300" {
		t.Errorf("restored %v, %v", restored, err)
	}
	if sysfs.Root(root).Exists(journalFile) ||
		sysfs.Root(root).Exists("sys/kernel/config/iio/triggers/hrtimer/leadfoot-device0") {
		t.Error("the journal or the timer was left")
	}
}

func TestJournalStaysUntilAllIsBack(t *testing.T) {
	root := killedRun(t)
	clock := filepath.Join(root, folder, "current_timestamp_clock")
	must(t, os.Rename(clock, clock+".away"))
	if _, err := iiodev.Restore(root); err == nil || !strings.Contains(err.Error(), clock) ||
		sysfs.Root(root).Text(folder, "buffer/enable") != "0" {
		t.Errorf("with one attribute missing: %v", err)
	}
	must(t, os.Rename(clock+".away", clock))
	_, err := iiodev.Restore(root)
	must(t, err)
	wantUntouched(t, root)
}

func TestBadJournal(t *testing.T) {
	for _, text := range []string{"{", `{"settings": [{"path": "../trigger0/name", "value": "x"}]}`} {
		root := killedRun(t)
		must(t, os.WriteFile(filepath.Join(root, journalFile), []byte(text), 0o644))
		if _, err := iiodev.Restore(root); err == nil || !strings.Contains(err.Error(), "delete it") {
			t.Errorf("%s: %v", text, err)
		}
	}
}
