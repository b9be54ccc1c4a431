package bench

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/gofrs/flock"

	"leadfoot/internal/caller"
)

// temporaryFolder matches the names that newBuildDir and copyWhole give.
var temporaryFolder = regexp.MustCompile(`^(build-[0-9a-f]{8}|part)-\d+$`)

// useCache takes the lock that all builds share. If no other command has it, the temporary folders in the cache are
// those of commands that were killed, and it first removes them.
func useCache(ctx context.Context, cache string) *flock.Flock {
	lock := flock.New(filepath.Join(cache, "lock"), flock.SetFlag(os.O_CREATE|os.O_RDWR), flock.SetPermissions(0o666))
	_ = caller.Do(func() error { // Without a lock, as on some network file systems, a build is still right.
		if alone, _ := lock.TryLock(); alone {
			entries, _ := caller.ReadDir(cache)
			for _, entry := range entries {
				if temporaryFolder.MatchString(entry.Name()) {
					_ = os.RemoveAll(filepath.Join(cache, entry.Name())) // What stays only takes space.
				}
			}
			_ = lock.Unlock() // The shared lock takes its place.
		}
		_, err := lock.TryRLockContext(ctx, 100*time.Millisecond)
		return err
	})
	return lock
}
