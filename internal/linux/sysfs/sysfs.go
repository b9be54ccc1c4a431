// Package sysfs reads and writes the kernel's small text files, on the machine
// itself or in a copy of its tree.
//
// Start with [Root], and go down with [Dir.Sub], [Dir.Glob] or [Dir.Numbered].
// Under sudo, only the machine's own tree is opened as root. Any other tree is a
// user's path, and is opened with that user's rights.
package sysfs

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"leadfoot/internal/caller"
)

// CPUDir holds the CPUs and their frequency settings. It is relative to the root.
const CPUDir = "sys/devices/system/cpu"

// A Dir is a folder in a machine's tree. Its methods take a path below it, in parts.
type Dir struct {
	// Root stands for "/", and Rel is the path from there to the folder.
	Root, Rel string
}

// Root returns the folder that holds a machine's sys, proc and dev. An empty path is "/".
func Root(path string) Dir { return Dir{Root: cmp.Or(path, "/")} }

// Sub returns a folder below d. It need not exist.
func (d Dir) Sub(elem ...string) Dir {
	return Dir{Root: d.Root, Rel: filepath.Join(d.Rel, filepath.Join(elem...))}
}

// Name returns the last part of the folder's path.
func (d Dir) Name() string { return filepath.Base(d.Rel) }

// Path returns the full path of a file.
func (d Dir) Path(elem ...string) string { return filepath.Join(d.Root, d.Rel, filepath.Join(elem...)) }

// Rights returns the rights with which the tree's files must be opened.
func (d Dir) Rights() caller.Rights { return caller.Tree(d.Root) }

// Open opens a file for reading.
func (d Dir) Open(elem ...string) (*os.File, error) { return d.Rights().Open(d.Path(elem...)) }

// Read returns a file's content without the space around it.
func (d Dir) Read(elem ...string) (string, error) {
	data, err := d.Rights().ReadFile(d.Path(elem...))
	// The kernel ends IIO's current_timestamp_clock with a NUL.
	return strings.Trim(string(data), " \t\r\n\x00"), err
}

// Text is like [Dir.Read] for a file that may be missing. It is "" if the file cannot be read.
func (d Dir) Text(elem ...string) string {
	text, _ := d.Read(elem...)
	return text
}

// Exists reports whether there is such a file, folder or link.
func (d Dir) Exists(elem ...string) bool {
	_, err := d.Rights().Lstat(d.Path(elem...))
	return err == nil
}

// List returns the sorted names in a folder. A kernel without the feature has no
// folder, and then there are no names.
func (d Dir) List(elem ...string) (names []string) {
	entries, _ := d.Rights().ReadDir(d.Path(elem...))
	for _, e := range entries {
		names = append(names, e.Name())
	}
	return names
}

// Glob returns the entries of d whose names match a pattern of [filepath.Match].
func (d Dir) Glob(pattern string) (found []Dir) {
	for _, name := range d.List() {
		if ok, _ := filepath.Match(pattern, name); ok {
			found = append(found, d.Sub(name))
		}
	}
	return found
}

// A Node is a folder whose name ends in a number, such as policy4 or hwmon0.
type Node struct {
	Dir
	Number int
}

// Numbered returns the entries of d whose name is prefix and a number, lowest number first.
func (d Dir) Numbered(prefix string) (nodes []Node) {
	for _, dir := range d.Glob(prefix + "*") {
		if n, err := strconv.Atoi(strings.TrimPrefix(dir.Name(), prefix)); err == nil {
			nodes = append(nodes, Node{dir, n})
		}
	}
	slices.SortFunc(nodes, func(a, b Node) int { return a.Number - b.Number })
	return nodes
}

// maxRange bounds a range such as "0-3". It is the most CPUs that a kernel can have.
const maxRange = 8192

// Numbers reads a list in either of the kernel's forms, "0 1 2 5" and "0-2,5".
// It returns the numbers sorted and without repeats.
func (d Dir) Numbers(elem ...string) ([]int, error) {
	text, err := d.Read(elem...)
	if err != nil {
		return nil, err
	}
	var list []int
	for field := range strings.FieldsSeq(strings.ReplaceAll(text, ",", " ")) {
		from, to, isRange := strings.Cut(field, "-")
		first, err := strconv.Atoi(from)
		last := first
		if isRange && err == nil {
			last, err = strconv.Atoi(to)
		}
		if err != nil || last < first || last-first > maxRange {
			return nil, fmt.Errorf("%s holds %q where a number should be", d.Path(elem...), field)
		}
		for i := range last - first + 1 {
			list = append(list, first+i)
		}
	}
	slices.Sort(list)
	return slices.Compact(list), nil
}
