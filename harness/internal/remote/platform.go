package remote

import (
	"bytes"
	"debug/elf"
	"fmt"
	"io"
	"strings"
)

// A Platform says what to build a Go program for. GOOS is always linux.
type Platform struct {
	// GOARM is empty unless GOARCH is arm.
	GOARCH, GOARM string
}

// Environ returns the variables with which the go command builds a program that needs no library on the board.
func (p Platform) Environ() []string {
	env := []string{"CGO_ENABLED=0", "GOOS=linux", "GOARCH=" + p.GOARCH}
	if p.GOARM != "" {
		env = append(env, "GOARM="+p.GOARM)
	}
	return env
}

// goBuild returns a command with which the user can build for the platform.
func (p Platform) goBuild() string { return strings.Join(p.Environ(), " ") + " go build" }

// parsePlatform reads the system and the machine as uname gives them, and the class of the system's executables.
func parsePlatform(words []string) (Platform, error) {
	if len(words) == 3 && words[0] == "Linux" {
		switch machine, has64Bits := words[1], words[2] == "2"; {
		case machine == "x86_64" && has64Bits:
			return Platform{GOARCH: "amd64"}, nil
		case machine == "aarch64" && has64Bits:
			return Platform{GOARCH: "arm64"}, nil
		case machine == "aarch64", machine == "armv8l", machine == "armv7l":
			return Platform{GOARCH: "arm", GOARM: "7"}, nil
		case machine == "armv6l":
			return Platform{GOARCH: "arm", GOARM: "6"}, nil
		}
	}
	return Platform{}, fmt.Errorf("it runs %s, and measuring needs Linux on arm64, ARMv6 or later, or amd64",
		strings.Join(words[:min(2, len(words))], " "))
}

var architectures = map[elf.Machine]string{elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64", elf.EM_ARM: "arm"}

// architectureOf returns the GOARCH of a Linux executable, or "" for any other file.
func architectureOf(file io.ReaderAt) string {
	f, err := elf.NewFile(file)
	if err != nil {
		return ""
	}
	return architectures[f.Machine]
}

// mayRun reports whether a file is a script, or an executable for this family of processors. Whether a kernel for
// one of ARM's two widths runs programs of the other is for the board to say.
func (p Platform) mayRun(file io.ReaderAt) bool {
	start := make([]byte, 2)
	if _, err := file.ReadAt(start, 0); err == nil && bytes.Equal(start, []byte("#!")) {
		return true
	}
	return strings.TrimSuffix(architectureOf(file), "64") == strings.TrimSuffix(p.GOARCH, "64")
}
