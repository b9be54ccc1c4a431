package bench

import (
	"context"
	_ "embed" // for the timer's source
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"leadfoot/harness"
	"leadfoot/internal/caller"
)

// timerSource is a file that is added to the testing package.
//
//go:embed timer.go.txt
var timerSource string

// timerEdits connect it to that package's benchmark.go. Each matches once in Go 1.19 to 1.27, and adds no line.
var timerEdits = []struct{ pattern, replacement string }{
	{`(?m)^type B struct \{\s+common\b`, `$0; leadfoot leadfootTimer`},
	{`(?m)^(\s+b\.duration \+= )(.*\(b\.start\))`, `${1}b.leadfoot.add($2)`},
	{`(?m)^\s+b\.duration = 0\b`, `$0; b.leadfoot.count = 0`},
	{`(?m)^\s+results := r\.String\(\)`, `$0; b.leadfoot.report(b.name, r.N)`},
}

// writeOverlay returns the file for the go command's -overlay, which it makes in dir.
func writeOverlay(goroot, dir string) (string, error) {
	testing := filepath.Join(goroot, "src", "testing")
	source, err := caller.ReadFile(filepath.Join(testing, "benchmark.go"))
	if err != nil {
		return "", err
	}
	for _, edit := range timerEdits {
		re := regexp.MustCompile(edit.pattern)
		if len(re.FindAllIndex(source, -1)) != 1 {
			return "", fmt.Errorf("the timer of the testing package in %s is not one that Leadfoot knows; "+
				"use Go 1.21 to 1.27, or update Leadfoot", goroot)
		}
		source = re.ReplaceAll(source, []byte(edit.replacement))
	}
	timer := strings.Replace(timerSource, "VARIABLE", strconv.Quote(harness.TimingsVariable), 1)
	overlay := struct{ Replace map[string]string }{map[string]string{}}
	for name, text := range map[string][]byte{"benchmark.go": source, "leadfoot.go": []byte(timer)} {
		overlay.Replace[filepath.Join(testing, name)] = filepath.Join(dir, name)
		err = errors.Join(err, caller.WriteFile(filepath.Join(dir, name), text))
	}
	text, _ := json.Marshal(overlay) // It has only strings.
	path := filepath.Join(dir, "overlay.json")
	return path, errors.Join(err, caller.WriteFile(path, text))
}

// toolchain returns the go command that builds this side, and its GOROOT. A release that the go command downloaded
// lies in the module cache, where no file may have an overlay. Such a release is installed once more, in our cache.
func (s side) toolchain(ctx context.Context) (goTool tool, goroot string, err error) {
	text, err := s.goTool.run(ctx, "env", "GOROOT", "GOMODCACHE")
	goroot, modules, _ := strings.Cut(text, "\n")
	if _, isDownloaded := within(modules, goroot); err != nil || !isDownloaded {
		return s.goTool, goroot, err
	}
	own := filepath.Join(s.Cache, filepath.Base(goroot))
	if _, missing := caller.Stat(own); missing != nil {
		s.Say("Copying " + filepath.Base(goroot) + " out of the module cache, which is needed only once")
		err = caller.Do(func() error { return copyWhole(goroot, own) })
	}
	goTool = s.goTool.with("GOROOT="+own, "GOTOOLCHAIN=local")
	goTool.name = filepath.Join(own, "bin", "go")
	return goTool, own, err
}

// copyWhole never leaves a part of the folder under its new name.
func copyWhole(from, to string) error {
	part, err := os.MkdirTemp(filepath.Dir(to), "part-")
	if err != nil {
		return err
	}
	if err = os.CopyFS(part, os.DirFS(from)); err == nil {
		err = os.Rename(part, to) //nolint:forbidigo // It is called with the caller's rights.
	}
	if _, missing := os.Stat(to); missing == nil {
		err = nil // Another command may have been quicker.
	}
	return errors.Join(err, os.RemoveAll(part))
}

// within returns a path as seen from a folder, and whether it lies in that folder.
func within(dir, path string) (string, bool) {
	inside, err := filepath.Rel(dir, path)
	return inside, err == nil && filepath.IsLocal(inside)
}
