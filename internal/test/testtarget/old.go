package testtarget

import (
	"os"
	"path/filepath"
	"testing"

	"leadfoot/internal/test/testenv"
)

// OldReleases returns the go command of each release that scripts/old-go has
// installed, by a name such as "go1.21". It ends the test unless there are two.
func OldReleases(tb testing.TB) map[string]string {
	tb.Helper()
	cache, _ := os.UserCacheDir() // Without a home nothing is found.
	commands, err := filepath.Glob(filepath.Join(cache, "leadfoot", "go1.*", "bin", "go"))
	if err != nil || len(commands) < 2 {
		testenv.Unavailable(tb, "this needs two older Go releases: run scripts/old-go")
	}
	releases := map[string]string{}
	for _, command := range commands {
		releases[filepath.Base(filepath.Dir(filepath.Dir(command)))] = command
	}
	return releases
}
