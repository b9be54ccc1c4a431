package bench

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"leadfoot/harness"
	"leadfoot/internal/caller"
)

// Options says what to build.
type Options struct {
	// Dir is the folder in which the user typed the command. Packages are as for "go test" there.
	Dir      string
	Packages []string
	// Against is a revision, or empty for the working tree alone.
	Against string
	// Env has the variables with which the go command builds for the machine that makes the runs.
	Env []string
	// Cache is the folder from [CacheDir].
	Cache string
	// Say tells the user of a step that takes time.
	Say func(sentence string)
}

// Built holds the test binaries of the packages that have benchmarks. There is at least one.
type Built struct {
	Working, Revision []harness.TestBinary
	// Commit is the hash of the revision.
	Commit string
	dir    string
	lock   *flock.Flock
}

// Remove deletes the binaries and the copy of the revision.
func (b *Built) Remove() error {
	return errors.Join(caller.Do(func() error { return os.RemoveAll(b.dir) }), b.lock.Close())
}

// CacheDir makes the folder for builds, and for the results that the user gave no folder.
func CacheDir() (string, error) {
	dir, err := os.UserCacheDir()
	if u := caller.Sudo(); u != nil && u.Home != "" && os.Getenv("XDG_CACHE_HOME") == "" {
		dir, err = filepath.Join(u.Home, ".cache"), nil
	}
	if dir = filepath.Join(dir, "leadfoot", "bench"); err == nil {
		err = caller.MkdirAll(dir)
	}
	if err != nil {
		return "", fmt.Errorf("%w; set XDG_CACHE_HOME to a folder that you can write to", err)
	}
	return dir, nil
}

// Build builds both sides. After a success, the caller removes them.
func Build(ctx context.Context, o Options) (_ *Built, err error) {
	var repo repository
	if o.Dir, err = filepath.EvalSymlinks(o.Dir); err == nil && o.Against != "" {
		repo, err = openRepository(ctx, o.Dir, o.Against)
	}
	if err != nil {
		return nil, err
	}
	b := &Built{Commit: repo.commit, lock: useCache(ctx, o.Cache)}
	if b.dir, err = newBuildDir(o.Cache, o.Dir+repo.commit); err != nil {
		return nil, errors.Join(err, b.lock.Close())
	}
	if err := b.buildSides(ctx, o, repo); err != nil {
		return nil, errors.Join(err, b.Remove())
	}
	return b, nil
}

// newBuildDir has the same name each time, unless that is in use. A binary holds the paths of its source, and an
// experiment resumes only with the same binaries.
func newBuildDir(cache, key string) (dir string, err error) {
	for n := 1; ; n++ {
		dir = filepath.Join(cache, fmt.Sprintf("build-%.4x-%d", sha256.Sum256([]byte(key)), n))
		err = caller.Do(func() error { return os.Mkdir(dir, 0o700) }) //nolint:forbidigo // It has the caller's rights.
		if !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}

func (b *Built) buildSides(ctx context.Context, o Options, repo repository) (err error) {
	here := tool{name: "go", dir: o.Dir, env: o.Env}
	working := side{Options: o, name: "the working tree", goTool: here, out: filepath.Join(b.dir, "new")}
	if b.Working, err = working.build(ctx); err != nil {
		return err
	}
	if o.Against != "" {
		old := side{Options: o, name: o.Against, out: filepath.Join(b.dir, "old"), isRevision: true}
		old.goTool, old.Packages, err = repo.copyOut(ctx, filepath.Join(b.dir, "tree"), here, o.Packages)
		if err != nil {
			return explain(err, "the revision "+o.Against+" cannot be copied out of git:")
		}
		if b.Revision, err = old.build(ctx); err != nil {
			return err
		}
	}
	if len(b.Working)+len(b.Revision) == 0 {
		return fmt.Errorf("there are no benchmarks in %s; name packages that have some, or ./... for all",
			strings.Join(o.Packages, " "))
	}
	return nil
}

// A side is the working tree or the revision.
type side struct {
	Options
	name   string
	goTool tool
	// out is the folder for its binaries.
	out string
	// isRevision lets a package be missing, since it may be new.
	isRevision bool
}

func (s side) build(ctx context.Context) (binaries []harness.TestBinary, err error) {
	failed := s.name + " does not build:"
	if err := caller.MkdirAll(s.out); err != nil {
		return nil, err
	}
	goTool, goroot, err := s.toolchain(ctx)
	if err != nil {
		return nil, explain(err, failed)
	}
	packages, err := s.list(ctx, goTool)
	if err != nil || len(packages) == 0 {
		return nil, explain(err, failed)
	}
	overlay, err := writeOverlay(goroot, s.out)
	if err != nil {
		return nil, err
	}
	s.Say("Building " + s.name)
	for i, p := range packages {
		path := filepath.Join(s.out, fmt.Sprintf("%d-%s.test", i, p.Name))
		_, err := goTool.run(ctx, "test", "-c", "-vet=off", "-overlay", overlay, "-o", path, p.ImportPath)
		if err != nil {
			return nil, explain(err, failed)
		}
		binaries = append(binaries, harness.TestBinary{Package: p.ImportPath, Path: path, Dir: p.Dir})
	}
	return binaries, nil
}

// A listedPackage is what "go list" says of a package.
type listedPackage struct {
	ImportPath, Name, Dir              string
	GoFiles, TestGoFiles, XTestGoFiles []string
	InvalidGoFiles                     []string
	Error                              *struct{ Err string }
}

// list returns the packages that have benchmarks.
func (s side) list(ctx context.Context, goTool tool) (packages []listedPackage, err error) {
	if s.isRevision {
		if file, err := goTool.run(ctx, "env", "GOMOD"); err != nil || file == os.DevNull && !inWorkspace(ctx, goTool) {
			return nil, err // The whole module is new.
		}
	}
	text, err := goTool.run(ctx, slices.Concat([]string{"list", "-e", "-json", "--"}, s.Packages)...)
	for all := json.NewDecoder(strings.NewReader(text)); err == nil && all.More(); {
		var p listedPackage
		if err := all.Decode(&p); err != nil {
			return nil, err
		}
		tests := slices.Concat(p.TestGoFiles, p.XTestGoFiles)
		isAbsent := len(p.GoFiles)+len(p.InvalidGoFiles)+len(tests) == 0
		switch {
		case p.Error != nil && isAbsent && s.isRevision:
		case p.Error != nil:
			return nil, errors.New(p.Error.Err)
		case p.ImportPath == "command-line-arguments":
			return nil, errors.New("name packages, such as . or ./..., and not their files")
		case slices.ContainsFunc(tests, func(name string) bool { return mayHaveBenchmark(filepath.Join(p.Dir, name)) }):
			packages = append(packages, p)
		}
	}
	return packages, err
}

func inWorkspace(ctx context.Context, goTool tool) bool {
	file, _ := goTool.run(ctx, "env", "GOWORK") // The next command meets the same error.
	return filepath.IsAbs(file)
}

var benchmarkFunction = regexp.MustCompile(`\bfunc\s+Benchmark`)

// mayHaveBenchmark spares the build of a package that has only tests.
func mayHaveBenchmark(path string) bool {
	source, err := caller.ReadFile(path)
	return err != nil || benchmarkFunction.Match(source)
}
