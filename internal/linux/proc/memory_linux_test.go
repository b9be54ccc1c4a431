package proc

import (
	"os"
	"path/filepath"
	"testing"
)

func TestLowestLimitOfGroupsAndTheirParents(t *testing.T) {
	mount := t.TempDir()
	for path, text := range map[string]string{
		"a/memory.max": "300\n", "a/b/memory.max": "max\n", "c/memory.max": "2000\n",
		"memory/old/memory.limit_in_bytes": "200\n",
	} {
		path = filepath.Join(mount, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for groups, want := range map[string]int64{
		"": 1000, "0::/\n": 1000, "0::/a/b\n": 300, "0::/c\n": 1000, "3:cpu:/a\n4:memory:/old\n": 200,
	} {
		if got := lowestLimit(mount, groups, 1000); got != want {
			t.Errorf("the groups %q have a limit of %d, want %d", groups, got, want)
		}
	}
}
