//go:build rig

package rig

import (
	"fmt"
	"os"
	"testing"
)

func TestRigPagesAreOfTheSizeAskedFor(t *testing.T) {
	if got, want := fmt.Sprintf("%dk", os.Getpagesize()>>10), os.Getenv("RIG_PAGES"); got != want {
		t.Errorf("the guest has pages of %s, want %s", got, want)
	}
}
