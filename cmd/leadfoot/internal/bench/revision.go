package bench

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"leadfoot/internal/caller"
)

// A repository is the user's checkout, and the commit in it to compare with.
type repository struct{ root, commit string }

func openRepository(ctx context.Context, dir, revision string) (r repository, err error) {
	git := tool{name: "git", dir: dir}
	if r.root, err = git.run(ctx, "rev-parse", "--show-toplevel"); err != nil {
		return r, explain(err, "--against needs a git repository, and git finds none here; "+
			"leave --against out to measure the working tree alone")
	}
	r.root = filepath.FromSlash(r.root)
	r.commit, err = git.run(ctx, "rev-parse", "--verify", "--end-of-options", revision+"^{commit}")
	return r, explain(err, fmt.Sprintf("git knows no revision %q; check its name, or fetch it if this clone is shallow",
		revision))
}

// copyOut puts the commit's files into the folder to. It returns the go command and the packages that mean the same
// in that copy as the given ones do in the checkout.
func (r repository) copyOut(ctx context.Context, to string, here tool, packages []string) (tool, []string, error) {
	c, there := treeCopy{from: r.root, to: to}, here
	if err := checkOut(ctx, r.root, r.commit, to, to+".index"); err != nil {
		return there, nil, err
	}
	packages = slices.Clone(packages)
	for i, pattern := range packages {
		if filepath.IsAbs(pattern) {
			packages[i] = c.place(pattern)
		}
	}
	there.dir = c.place(here.dir)
	workspace, err := here.run(ctx, "env", "GOWORK")
	if err == nil && filepath.IsAbs(workspace) {
		workspace, err = c.placeWorkspace(workspace)
		there = there.with("GOWORK=" + workspace)
	}
	return there, packages, errors.Join(err, caller.MkdirAll(there.dir), caller.Do(c.mendModules))
}

// checkOut uses an index of its own, and so touches neither the user's index nor the list of worktrees. It is not
// "git archive", which leaves out what is marked export-ignore, as testdata often is.
func checkOut(ctx context.Context, root, commit, to, index string) error {
	git := tool{name: "git", dir: root, env: []string{"GIT_INDEX_FILE=" + index}}
	whole := []string{"-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c", "core.fsmonitor=false"}
	var listing string
	for _, args := range [][]string{
		{"read-tree", "--no-recurse-submodules", commit},
		{"checkout-index", "--all", "--force", "--prefix=" + filepath.ToSlash(to) + "/"},
		{"ls-files", "--stage", "-z"},
	} {
		var err error
		if listing, err = git.run(ctx, slices.Concat(whole, args)...); err != nil {
			return err
		}
	}
	const submodule = "160000 "
	for entry := range strings.SplitSeq(listing, "\x00") {
		about, path, _ := strings.Cut(entry, "\t")
		if !strings.HasPrefix(about, submodule) {
			continue
		}
		if _, err := caller.Lstat(filepath.Join(root, path, ".git")); err != nil {
			continue // The working tree does without it too.
		}
		err := checkOut(ctx, filepath.Join(root, path), strings.Fields(about)[1], filepath.Join(to, path), index)
		if err != nil {
			return fmt.Errorf("the submodule %s: %w; fetch its history if that is missing", path, err)
		}
	}
	return nil
}

// A treeCopy is a revision's files, away from the checkout. Paths in its module files that lead out of the
// repository must still reach the same folders.
type treeCopy struct{ from, to string }

// place returns where the revision has what the working tree has at an absolute path.
func (c treeCopy) place(path string) string {
	if inside, ok := within(c.from, path); ok {
		return filepath.Join(c.to, inside)
	}
	return path
}

// placeFrom is like place for a path in a module file, which lies in dir in the working tree.
func (c treeCopy) placeFrom(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	return c.place(path)
}

// mendModules rewrites the replacements of each go.mod in the copy, if they would lead elsewhere from there.
func (c treeCopy) mendModules() error {
	return filepath.WalkDir(c.to, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Name() != "go.mod" || !entry.Type().IsRegular() {
			return err
		}
		dir := filepath.Dir(path)
		if _, err := caller.Stat(filepath.Join(dir, "vendor", "modules.txt")); err == nil {
			return nil // Its replacements are not read, and must stay as that list has them.
		}
		text, err := caller.ReadFile(path)
		module, broken := modfile.Parse(path, text, nil)
		if err != nil || broken != nil {
			return err // The go command reports a broken file, if it needs it.
		}
		inside, _ := within(c.to, dir)
		changed := false
		for _, r := range module.Replace {
			if placed := c.placeFrom(filepath.Join(c.from, inside), r.New.Path); r.New.Version == "" &&
				placed != filepath.Join(dir, r.New.Path) {
				setLastWord(r.Syntax, placed)
				changed = true
			}
		}
		if !changed {
			return nil
		}
		return caller.WriteFile(path, modfile.Format(module.Syntax))
	})
}

func setLastWord(line *modfile.Line, path string) {
	line.Token[len(line.Token)-1] = modfile.AutoQuote(path)
}

// placeWorkspace returns the revision's go.work. That is its own if it has one, and otherwise a copy of the user's,
// which is often untracked or above the repository.
func (c treeCopy) placeWorkspace(users string) (string, error) {
	source, placed := c.place(users), c.place(users)
	if _, err := caller.Stat(placed); err != nil || placed == users {
		source, placed = users, filepath.Join(filepath.Dir(c.to), "go.work")
		if sums, err := caller.ReadFile(users + ".sum"); err == nil {
			if err := caller.WriteFile(placed+".sum", sums); err != nil {
				return "", err
			}
		}
	}
	text, err := caller.ReadFile(source)
	if err != nil {
		return "", err
	}
	work, err := modfile.ParseWork(source, text, nil)
	if err != nil {
		return "", err
	}
	for _, use := range slices.Clone(work.Use) {
		dir := c.placeFrom(filepath.Dir(users), use.Path)
		if _, isNew := caller.Stat(filepath.Join(dir, "go.mod")); isNew == nil {
			setLastWord(use.Syntax, dir)
		} else if err := work.DropUse(use.Path); err != nil {
			return "", err
		}
	}
	for _, r := range work.Replace {
		if dir := c.placeFrom(filepath.Dir(users), r.New.Path); r.New.Version == "" &&
			dir != filepath.Join(filepath.Dir(placed), r.New.Path) {
			setLastWord(r.Syntax, dir)
		}
	}
	work.Cleanup()
	return placed, caller.WriteFile(placed, modfile.Format(work.Syntax))
}
