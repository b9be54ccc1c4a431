package proc

import (
	"os"
	"slices"
	"strings"
	"testing"
)

var changedData = []byte("as it was linked")

func TestReleaseStartPagesLosesNothing(t *testing.T) {
	self := Process(os.Getpid())
	copy(changedData, "AS")
	before := self.status("RssFile", "%d")
	ReleaseStartPages()
	if after := self.status("RssFile", "%d"); after >= before || !strings.HasPrefix(string(changedData), "AS") {
		t.Errorf("%d kB of files were resident, and %d kB are; the data is %q", before, after, changedData)
	}
}

func TestOnlyUnchangedCodeAndConstantsAreReleased(t *testing.T) {
	mapping := func(head, anonymous, swap string) string {
		return head + "\nAnonymous: " + anonymous + " kB\nSwap: " + swap + " kB\n"
	}
	smaps := mapping("1000-2000 r-xp 0000 fe:00 7 /a", "4", "0") + // A uprobe is in it.
		mapping("2000-3000 r-xp 1000 fe:00 7 /a", "0", "4") +
		mapping("3000-4000 r--p 2000 fe:00 7 /a", "0", "0") +
		mapping("4000-5000 r--p 3000 fe:00 7 /a", "0", "0") + // It was relocated, which a sandbox does not tell.
		mapping("5000-6000 rw-p 4000 fe:00 7 /a", "0", "0") +
		mapping("6000-7000 r--p 0000 fe:00 8 /lib/a", "0", "0")
	if got := unchangedMappings(smaps, "/a", 0x3000); !slices.Equal(got, [][2]uintptr{{0x3000, 0x4000}}) {
		t.Errorf("%x", got)
	}
}
