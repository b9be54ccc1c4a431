package bench

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"leadfoot/harness"
	"leadfoot/internal/test/testenv"
)

// layout has a module in a subfolder of a repository. It uses one module beside it and one outside the repository.
const layout = `
mkdir -p repo/app/testdata repo/inner outer
for m in repo/app repo/inner outer; do printf 'module %s\ngo 1.21\n' "x.test/${m#repo/}" >$m/go.mod; done
echo 'package inner; const Word = "old"' >repo/inner/a.go
echo 'package outer; const Word = "outer"' >outer/a.go
printf old >repo/app/testdata/word
echo 'app/testdata export-ignore' >repo/.gitattributes
cat >repo/app/a_test.go <<'END'
package app
import ("os"; "testing"; "x.test/inner"; "x.test/outer")
func BenchmarkWords(b *testing.B) {
	word, _ := os.ReadFile("testdata/word")
	b.Log("words:", inner.Word, outer.Word, string(word))
}
END
commit() { (cd repo && git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a); }
`

const changes = `
sed -i s/old/new/ repo/inner/a.go repo/app/testdata/word
mkdir repo/app/untracked
echo 'package untracked; import "testing"; func BenchmarkNew(*testing.B) {}' >repo/app/untracked/a_test.go
`

func TestEachSideBuildsFromItsOwnFiles(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes seconds")
	}
	if _, err := exec.LookPath("git"); err != nil {
		testenv.Unavailable(t, "this needs git")
	}
	for name, joined := range map[string]string{
		"replace": `(cd repo/app && go mod edit -require x.test/inner@v0.0.0 -require x.test/outer@v0.0.0 \
			-replace x.test/inner=../inner -replace x.test/outer=../../outer); commit`,
		"submodule": `(cd repo/inner && git init -q && git add . &&
			git -c user.name=a -c user.email=a@example.com commit -qm a)
			(cd repo && go work init app inner ../outer); commit`,
		"committed workspace": "(cd repo && go work init app inner ../outer); commit",
		"untracked workspace": "commit; (cd repo && go work init app inner ../outer)",
		"workspace above":     "commit; go work init repo/app repo/inner outer",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			runIn(t, dir, "sh", "-ec", layout+joined+changes)
			built, err := Build(t.Context(), Options{Dir: filepath.Join(dir, "repo", "app"), Against: "HEAD",
				Packages: []string{".", "./untracked"}, Cache: t.TempDir(), Say: func(string) {}})
			if err != nil {
				t.Fatal(err)
			}
			if len(built.Working) != 2 || len(built.Revision) != 1 {
				t.Fatalf("built %+v, want the untracked package in the working tree only", built)
			}
			for word, b := range map[string]harness.TestBinary{"old": built.Revision[0], "new": built.Working[0]} {
				printed := runIn(t, b.Dir, b.Path, "-test.bench=.", "-test.benchtime=1x")
				if want := "words: " + word + " outer " + word; !strings.Contains(printed, want) {
					t.Errorf("no %q in:\n%s", want, printed)
				}
			}
			if err := built.Remove(); err != nil {
				t.Fatal(err)
			}
			if _, err := os.Stat(built.Revision[0].Dir); err == nil {
				t.Error("the copy of the revision is still there")
			}
		})
	}
}

func runIn(t *testing.T, dir, name string, args ...string) string {
	t.Helper()
	cmd := exec.Command(name, args...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", name, err, out)
	}
	return string(out)
}
