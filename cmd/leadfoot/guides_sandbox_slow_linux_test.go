//go:build slow

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testjvm"
	"leadfoot/internal/test/testtarget"
)

// The sandbox's user is called pi. Its tools are the test itself, the programs that the guides measure, and vegeta.
const (
	sandboxHome  = "/tmp/pi"
	sandboxTools = "/tmp/tools"
)

// sandbox returns a command line that starts this test binary under bubblewrap, as an ordinary user. It sees only its
// own processes, has no network but its own loopback, and can change no file of this machine outside Go's build cache.
// All that it starts ends with it.
func sandbox(t *testing.T) []string {
	t.Helper()
	if out, err := exec.Command("bwrap", "--unshare-all", "--ro-bind", "/", "/", "true").CombinedOutput(); err != nil {
		testenv.Unavailable(t, "it needs bubblewrap, and user namespaces: "+err.Error()+" "+string(out))
	}
	top, err := filepath.Abs("../..")
	noError(t, err)
	tools, jdk := makeTools(t), filepath.Dir(filepath.Dir(testjvm.Java(t)))
	goEnv, err := exec.Command("go", "env", "GOROOT", "GOMODCACHE", "GOCACHE", "GOFLAGS").Output()
	noError(t, err)
	goValues := strings.Split(string(goEnv), "\n")
	goRoot, modules, cache, goFlags := goValues[0], goValues[1], goValues[2], goValues[3]

	args := strings.Fields("bwrap --unshare-all --unshare-user --uid 1000 --gid 1000 --die-with-parent --new-session " +
		"--ro-bind / / --dev /dev --proc /proc --ro-bind /proc/sys /proc/sys --tmpfs /tmp --clearenv")
	for _, dir := range []string{goRoot, modules, jdk} { // They may be in /tmp.
		args = append(args, "--ro-bind", dir, dir)
	}
	for _, dir := range []string{"/run", "/boot", "/var/lib", "/usr/local/bin"} {
		args = append(args, "--tmpfs", dir)
	}
	args = slices.Concat(args,
		openForNewFiles(t, "/etc", func(path string) bool {
			return !slices.Contains([]string{"passwd", "ssh", "leadfoot", "modules-load.d"}, filepath.Base(path))
		}),
		// At its own path, the checkout builds from the cache.
		openForNewFiles(t, top, isSource),
		[]string{
			"--bind", cache, cache, "--ro-bind", tools, sandboxTools, "--ro-bind", tools + "/passwd", "/etc/passwd",
			"--dir", "/etc/modules-load.d", "--dir", sandboxHome, "--chdir", top + "/cmd/leadfoot",
		})
	path := []string{"/usr/local/bin", top + "/cmd/leadfoot/testdata/guides/bin", sandboxTools + "/bin",
		goRoot + "/bin", jdk + "/bin", "/usr/bin", "/bin"}
	for name, value := range map[string]string{
		"PATH": strings.Join(path, ":"), "HOME": sandboxHome, "CHECKOUT": top, "CI": os.Getenv("CI"), briefDemo: "1",
		"GOMODCACHE": modules, "GOCACHE": cache, "GOFLAGS": goFlags, "GOPROXY": "off",
	} {
		args = append(args, "--setenv", name, value)
	}
	return append(args, sandboxTools+"/test")
}

// openForNewFiles puts a folder in memory in the place of dir, with the kept entries of dir read only.
func openForNewFiles(t *testing.T, dir string, kept func(path string) bool) []string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	noError(t, err)
	args := []string{"--tmpfs", dir}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if kept(path) {
			args = append(args, "--ro-bind-try", path, path)
		}
	}
	return args
}

// isSource tells an entry at the top of the checkout from what following the README there has left.
func isSource(path string) bool {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		recordings, _ := filepath.Glob(path + "/*.lfr") // The pattern is valid.
		return len(recordings) == 0 && filepath.Base(path) != ".git"
	}
	return slices.Contains([]string{".md", ".mod", ".sum"}, filepath.Ext(path))
}

// makeTools returns the folder that becomes sandboxTools.
func makeTools(t *testing.T) string {
	t.Helper()
	self, err := os.Executable()
	noError(t, err)
	cache, err := os.UserCacheDir()
	noError(t, err)
	vegeta := filepath.Join(cache, "leadfoot/vegeta/bin/vegeta")
	for _, program := range []string{vegeta, "curl", "git", "pidof"} {
		if _, err := exec.LookPath(program); err != nil {
			testenv.Unavailable(t, program+` is missing; run "scripts/test tools"`)
		}
	}
	tools := t.TempDir()
	cmd := exec.Command("sh", "-ec", `"$4/javac" -d "$5" testdata/guides/App.java; cd "$5"; mkdir bin
		"$4/jar" --create --file app.jar --main-class App App.class
		cp "$1" test; ln test bin/leadfoot; cp "$2" app; cp "$3" bin
		echo "pi:x:1000:1000::`+sandboxHome+`:/bin/sh" >passwd`,
		"sh", self, testtarget.Build(t, "testdata/guides/project", testtarget.Options{Env: []string{"GO111MODULE=on"}}),
		vegeta, filepath.Dir(testjvm.Java(t)), tools)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return tools
}

func TestSlowTheSandboxOfGuidesKeepsItsChanges(t *testing.T) {
	t.Parallel()
	args, outside := sandbox(t), t.TempDir()
	script := `test ! -e "$0"; test $$ -lt 10; test "$(grep -c : /proc/net/dev)" = 1; touch /etc/new "$CHECKOUT/new"
		for file in /etc/group /usr/bin /sys/kernel /proc/sys/kernel/hostname "$CHECKOUT/README.md"; do
			test -e "$file"; test ! -w "$file"
		done`
	cmd := exec.Command(args[0], append(args[1:len(args)-1], "sh", "-exc", script, outside)...)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
	if _, err := os.Stat("../../new"); err == nil {
		t.Error("a file from the sandbox is in the checkout")
	}
}
