package boards

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"leadfoot/internal/caller"
)

// A tree is the folder that holds a machine's sys and proc.
type tree string

func (t tree) path(elem ...string) string {
	return filepath.Join(cmp.Or(string(t), "/"), filepath.Join(elem...))
}

func (t tree) rights() caller.Rights { return caller.Tree(string(t)) }

func (t tree) text(elem ...string) (string, error) {
	data, err := t.rights().ReadFile(t.path(elem...))
	return strings.TrimSpace(string(data)), err
}

// maxCPU bounds a range of CPUs, as the kernel's largest NR_CPUS does.
const maxCPU = 8192

// numbers reads a list in either of the kernel's forms, "0 1 2 5" and "0-2,5",
// and returns it sorted and without repeats.
func (t tree) numbers(elem ...string) ([]int, error) {
	text, err := t.text(elem...)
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
		if err != nil || last < first || last-first > maxCPU {
			return nil, fmt.Errorf("%s holds %q where a number should be", t.path(elem...), field)
		}
		for i := range last - first + 1 {
			list = append(list, first+i)
		}
	}
	slices.Sort(list)
	return slices.Compact(list), nil
}

// A node is a numbered entry of a folder, such as policy4 or hwmon0.
type node struct {
	number int
	dir    string
}

// nodes lists the entries of dir that are prefix and a number, in order.
func (t tree) nodes(dir, prefix string) []node {
	entries, _ := t.rights().ReadDir(t.path(dir)) // A kernel without the feature has no folder.
	var nodes []node
	for _, e := range entries {
		digits, ok := strings.CutPrefix(e.Name(), prefix)
		if n, err := strconv.Atoi(digits); ok && err == nil {
			nodes = append(nodes, node{n, filepath.Join(dir, e.Name())})
		}
	}
	slices.SortFunc(nodes, func(a, b node) int { return a.number - b.number })
	return nodes
}
