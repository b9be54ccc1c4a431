package main

import (
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"leadfoot/internal/plan"
	"leadfoot/internal/test/testjvm"
	"leadfoot/internal/test/testssh"
)

// churnJar returns the content of a jar that runs Churn, with more lines in its manifest.
func churnJar(t *testing.T, more string) string {
	t.Helper()
	class, err := os.ReadFile(filepath.Join(testjvm.Churn(t)[2], "Churn.class"))
	noError(t, err)
	var jar bytes.Buffer
	w := zip.NewWriter(&jar)
	for name, content := range map[string]string{
		"META-INF/MANIFEST.MF": "Main-Class: Churn\n" + more, "Churn.class": string(class),
	} {
		f, err := w.Create(name)
		noError(t, err)
		_, err = f.Write([]byte(content))
		noError(t, err)
	}
	noError(t, w.Close())
	return jar.String()
}

func TestRemoteJarIsTheProgram(t *testing.T) {
	t.Parallel()
	board := startBoard(t, testssh.Options{})
	command := []string{"--", testjvm.Java(t), "-XX:+UseSerialGC", "-Xmx16m", "-jar", "app.jar", "30", "1"}
	v := invokeOn(t, board, "run", command...)
	v.writeFile("app.jar", churnJar(t, ""))
	if v.finish(0); v.report().counted() == 0 || strings.Contains(v.stderr.String(), "does not copy") {
		t.Error(&v.stderr)
	}
	v.wantMessage("-jar app.jar 30 1")

	v = invokeOn(t, board, "ab",
		append([]string{"-o", "out", "--round=1", "--warmup=0", "--arm=java-heap=32m"}, command...)...)
	v.writeFile("app.jar", churnJar(t, ""))
	v.finish(0)
	if p, err := plan.Read(filepath.Join(v.Dir, "out")); err != nil || p.Setup[plan.ProgramPrefix+"app.jar"] == "" {
		t.Errorf("the plan has no digest of the jar: %+v, %v", p, err)
	}

	// A copy would not find the jars that belong beside it.
	v = invokeOn(t, board, "run", command...)
	v.writeFile("app.jar", churnJar(t, "Class-Path: lib/other.jar\n"))
	v.finish(1)
	v.wantMessage("app.jar is not on board")
}

func TestRemoteTellsOfDataThatTheBoardLacks(t *testing.T) {
	t.Parallel()
	board := startBoard(t, testssh.Options{})
	// Each login of the test's user starts in that user's own home.
	board.SSH = `sh -c 'exec ` + board.SSH + ` "$1" "cd; $2"' sh`
	noError(t, errors.Join(os.WriteFile(filepath.Join(board.Home, "same"), []byte("new"), 0o644),
		os.WriteFile(filepath.Join(board.Home, "stale"), []byte("old"), 0o644)))
	v := invokeOn(t, board, "ab", "--round=1", "--warmup=0", "--arm=GOGC=400", "--input=stale",
		"--", "true", "same", "-in=absent", "word")
	for _, name := range []string{"same", "stale", "absent"} {
		v.writeFile(name, "new")
	}
	v.finish(0)
	v.wantMessage("absent is not on board", "stale has other content on board")
	if strings.Count(v.stderr.String(), "does not copy data") != 2 {
		t.Error(&v.stderr)
	}
}
