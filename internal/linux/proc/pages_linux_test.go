package proc

import (
	"os"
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
