// Package testjvm gives tests a JVM and a small Java program, Churn.java.
package testjvm

import (
	_ "embed"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"testing"
	"time"

	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testtarget"
)

//go:embed Churn.java
var source []byte

// Java returns the path of java: that in the folder LEADFOOT_TEST_JDK, or else the system's.
func Java(tb testing.TB) string {
	tb.Helper()
	return tool(tb, "java")
}

func tool(tb testing.TB, name string) string {
	tb.Helper()
	if jdk := os.Getenv("LEADFOOT_TEST_JDK"); jdk != "" {
		name = filepath.Join(jdk, "bin", name)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		testenv.Unavailable(tb, "it needs a JDK: apt-get install default-jdk-headless")
	}
	return path
}

var compiled struct {
	sync.Mutex
	class []byte
}

// Churn returns the command that runs Churn with the given options. Its own arguments are
// yet to be added. Any user may run it.
func Churn(tb testing.TB, options ...string) []string {
	tb.Helper()
	java, dir := Java(tb), testtarget.PublicDir(tb)
	class := filepath.Join(dir, "Churn.class")
	compiled.Lock()
	defer compiled.Unlock()
	if compiled.class == nil {
		file := filepath.Join(dir, "Churn.java")
		must(tb, os.WriteFile(file, source, 0o644))
		output, err := exec.Command(tool(tb, "javac"), "-J-XX:TieredStopAtLevel=1", file).CombinedOutput()
		if err != nil {
			tb.Fatalf("javac: %v\n%s", err, output)
		}
		compiled.class, err = os.ReadFile(class)
		must(tb, err)
	}
	must(tb, os.WriteFile(class, compiled.class, 0o644))
	return append(append([]string{java, "-cp", dir}, options...), "Churn")
}

// LogOption has a JVM write what [Logged] reads.
func LogOption(path string) string { return "-Xlog:gc,gc+phases:file=" + path }

var pauseLine = regexp.MustCompile(`(?m)GC\(\d+\) (?:\w: )?Pause (\w+) (?:.* )?([\d.]+ms)$`)

// Logged returns the JVM's own count of its pauses by their first word, such as "Young", and their
// lengths in order. It shares no code with the product's reader of logs.
func Logged(tb testing.TB, path string) (counts map[string]int, lengths []time.Duration) {
	tb.Helper()
	text, err := os.ReadFile(path)
	must(tb, err)
	counts = map[string]int{}
	for _, m := range pauseLine.FindAllStringSubmatch(string(text), -1) {
		length, err := time.ParseDuration(m[2])
		must(tb, err)
		counts[m[1]]++
		lengths = append(lengths, length)
	}
	if len(lengths) == 0 {
		tb.Fatal("the JVM logged no pause in " + strconv.Quote(path))
	}
	return counts, lengths
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
