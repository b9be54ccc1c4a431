package hotspot

import (
	"archive/zip"
	"io"
	"io/fs"
	"path/filepath"
	"regexp"
)

// JarAt returns the index of the file in a command such as "java -Xmx1g -jar app.jar", or 0 for any other command.
func JarAt(command []string) int {
	if len(command) == 0 || filepath.Base(command[0]) != "java" {
		return 0
	}
	if at := programAt(command); at+1 < len(command) && command[at] == "-jar" {
		return at + 1
	}
	return 0
}

var classPath = regexp.MustCompile(`(?im)^Class-Path:`)

// NeedsOtherJars reports whether a jar names others, which the JVM then looks for beside it.
func NeedsOtherJars(jar io.ReaderAt, size int64) bool {
	archive, err := zip.NewReader(jar, size)
	if err != nil {
		return false // The JVM will say what is wrong with it.
	}
	manifest, _ := fs.ReadFile(archive, "META-INF/MANIFEST.MF") // The same.
	return classPath.Match(manifest)
}
