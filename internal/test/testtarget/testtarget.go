// Package testtarget builds the Go programs that tests measure.
package testtarget

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"testing"
)

// Options says how to link a program. The zero value is a plain static build
// for this machine with the toolchain on the PATH.
type Options struct {
	Stripped bool
	PIE      bool
	// External links with the C toolchain.
	External bool
	GOARCH   string
	// Go is the path of another release's go command.
	Go string
	// Env adds settings such as GOEXPERIMENT=nogreenteagc.
	Env []string
}

// Churn builds the standard target; testdata/churn/main.go lists its flags.
func Churn(tb testing.TB, o Options) string {
	tb.Helper()
	return Build(tb, sourceOf("churn"), o)
}

// Brief builds a target that exits right after its last collection; see
// testdata/brief/main.go.
func Brief(tb testing.TB, o Options) string {
	tb.Helper()
	return Build(tb, sourceOf("brief"), o)
}

// testDir is the folder of the package under test, before any test changes it.
var testDir, _ = os.Getwd()

func sourceOf(target string) string {
	root := testDir
	for ; root != filepath.Dir(root); root = filepath.Dir(root) {
		if _, err := os.Stat(filepath.Join(root, "go.mod")); err == nil {
			break
		}
	}
	return filepath.Join(root, "internal", "test", "testtarget", "testdata", target)
}

// Build compiles the main package in dir, which imports only the standard
// library, and returns the executable's path. Every user may run it, and it is
// removed when the test ends. A folder is compiled once for each set of options.
func Build(tb testing.TB, dir string, o Options) string {
	tb.Helper()
	out := filepath.Join(PublicDir(tb), filepath.Base(dir))
	key := fmt.Sprintf("%s %+v", dir, o)
	built.Lock()
	defer built.Unlock()
	image, ok := built.images[key]
	var err error
	if ok {
		syscall.ForkLock.RLock() // A fork with the file open would make it "text file busy".
		err = os.WriteFile(out, image, 0o755)
		syscall.ForkLock.RUnlock()
	} else {
		compile(tb, dir, out, o)
		built.images[key], err = os.ReadFile(out)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return out
}

// built spares linking a program again. Each test gets a copy, which it may
// change or remove.
var built = struct {
	sync.Mutex
	images map[string][]byte
}{images: map[string][]byte{}}

func compile(tb testing.TB, dir, out string, o Options) {
	tb.Helper()
	args, ldflags, cgo := []string{"build", "-o", out}, "", "0"
	if o.Stripped {
		ldflags += " -s -w"
	}
	if o.External {
		ldflags, cgo = ldflags+" -linkmode=external", "1"
	}
	if o.PIE {
		args = append(args, "-buildmode=pie")
	}
	sources, err := filepath.Glob(filepath.Join(dir, "*.go"))
	if err != nil {
		tb.Fatal(err)
	}
	args = append(args, "-ldflags="+ldflags)
	for _, s := range sources {
		args = append(args, filepath.Base(s))
	}
	cmd := exec.CommandContext(tb.Context(), cmp.Or(o.Go, "go"), args...)
	cmd.Dir = dir
	// Outside module mode an older release does not balk at our go.mod.
	cmd.Env = append(os.Environ(), "GO111MODULE=off", "GOTOOLCHAIN=local", "GOFLAGS=", "GOROOT=",
		"CGO_ENABLED="+cgo, "GOARCH="+cmp.Or(o.GOARCH, runtime.GOARCH))
	cmd.Env = append(cmd.Env, o.Env...)
	if text, err := cmd.CombinedOutput(); err != nil {
		tb.Fatalf("building %s: %v\n%s", dir, err, text)
	}
}

// PublicDir returns a temporary folder that every user can read and write, for
// tests that run something as an ordinary user.
func PublicDir(tb testing.TB) string {
	tb.Helper()
	dir, err := os.MkdirTemp("", "leadfoot-test-")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := os.RemoveAll(dir); err != nil {
			tb.Error(err)
		}
	})
	if err := os.Chmod(dir, 0o777); err != nil {
		tb.Fatal(err)
	}
	return dir
}
