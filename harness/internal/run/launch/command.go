// Package launch starts a command so that a program can be observed from its
// first instruction, also when a wrapper script starts it.
package launch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"leadfoot/internal/caller"
)

// The reasons that a command does not start, which env(1) tells apart.
var (
	ErrNotFound      = errors.New("command not found")
	ErrNotExecutable = errors.New("cannot execute")
)

// Find returns the file that a shell would run for name.
func Find(name string) (string, error) {
	var path string
	var err error
	if failure := caller.Do(func() error { path, err = exec.LookPath(name); return nil }); failure != nil {
		return "", failure
	}
	switch {
	case err == nil, errors.Is(err, exec.ErrDot):
		return path, nil
	case errors.Is(err, fs.ErrNotExist):
		return "", fmt.Errorf("%s: %w: there is no such file; check the path, or build it first", name, ErrNotFound)
	case !errors.Is(err, exec.ErrNotFound):
		return "", whyNotExecutable(name, errors.Unwrap(err))
	}
	if info, err := caller.Stat(name); err == nil && info.Mode().IsRegular() {
		return "", fmt.Errorf("%s: %w on the PATH; for the file in this folder, write ./%[1]s", name, ErrNotFound)
	}
	if os.Getenv("SUDO_UID") != "" {
		return "", fmt.Errorf("%s: %w on the PATH, which sudo replaces; give its full path", name, ErrNotFound)
	}
	return "", fmt.Errorf("%s: %w on the PATH; check its name, or give its path", name, ErrNotFound)
}

func whyNotExecutable(name string, cause error) error {
	hint := ""
	switch {
	case strings.HasSuffix(name, ".go"):
		hint = "; build it first, or use go run -exec 'leadfoot run --'"
	case errors.Is(cause, syscall.EISDIR):
		hint = "; name the program in it"
	case errors.Is(cause, fs.ErrPermission):
		hint = "; check that it is executable (chmod +x) for the user who runs it"
	case errors.Is(cause, syscall.ENOEXEC):
		hint = "; it was built for another architecture (check GOARCH), or is a script without a #! line"
	case errors.Is(cause, fs.ErrNotExist):
		return fmt.Errorf("%s: %w: its interpreter is missing; check its #! line, or build it with CGO_ENABLED=0",
			name, ErrNotFound)
	}
	return fmt.Errorf("%s: %w: %w%s", name, ErrNotExecutable, cause, hint)
}
