package caller

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestAModeThatTheMountSetsSaysNothing(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "leadfoot.toml"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close() //nolint:errcheck // Nothing was written.
	for _, c := range []struct {
		mode             fs.FileMode
		shared, ownAlone bool
	}{{0o777, true, true}, {0o666, true, false}, {0o777, false, false}} {
		err := file.Chmod(c.mode)
		info, statErr := file.Stat()
		if err := errors.Join(err, statErr); err != nil {
			t.Fatal(err)
		}
		if why := othersMayChange(info, c.shared); (why == "") != c.ownAlone {
			t.Errorf("%+v: %q", c, why)
		}
	}
}
