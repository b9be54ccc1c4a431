package remote

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"leadfoot/internal/caller"
	"leadfoot/internal/version"
)

// installPieceBytes must arrive within the script's time limit, which sets the slowest link at 64 kB a second.
const installPieceBytes = 512 << 10

// install talks to board.sh until that has become Leadfoot.
func (l *Link) install() (err error) {
	words := l.ssh.hear()
	if words == nil {
		return l.ssh.whyNoBoard(l.host)
	}
	if l.platform, err = parsePlatform(words[1:]); err != nil {
		return fmt.Errorf("%s cannot be used: %w", l.host, err)
	}
	path, build := l.findBuild()
	order := "installed 0 0"
	if build != nil {
		order = fmt.Sprintf("%x %d %d", sha256.Sum256(build), len(build), installPieceBytes)
	}
	fmt.Fprintln(l.ssh.in, order) // If a write fails, the answer or its absence says why.
	for left := build; ; {
		switch words := append(l.ssh.hear(), "", ""); words[0] {
		case "more":
			if len(left) == len(build) {
				l.tell(fmt.Sprintf("Copying Leadfoot to %s (%d MB, once).", l.host, len(build)>>20))
			}
			piece := left[:min(len(left), installPieceBytes)]
			_, _ = l.ssh.in.Write(piece)
			left = left[len(piece):]
		case "no-root":
			l.noRoot = whyNoRoot(l.host, words[1], strings.Join(words[2:], " "))
			l.tell(l.noRoot)
		case "ready":
			return l.checkVersion(words[1], path)
		default:
			return l.whyNotInstalled(words[0], path)
		}
	}
}

// buildName is what the release for the board's platform is called.
func (l *Link) buildName() string {
	arch := l.platform.GOARCH
	if arch == "arm" {
		arch = "armv6"
	}
	return "leadfoot_" + strings.TrimPrefix(version.String(), "v") + "_linux_" + arch
}

// buildFolders lists where builds for other platforms are looked for. The first is the one to recommend.
func buildFolders() (folders []string) {
	if dir, err := caller.ConfigDir(); err == nil {
		folders = append(folders, filepath.Join(dir, "builds"))
	}
	if self, err := os.Executable(); err == nil {
		folders = append(folders, filepath.Dir(self))
	}
	return folders
}

// findBuild returns Leadfoot for the board, or nothing if this machine has none.
func (l *Link) findBuild() (path string, content []byte) {
	var paths []string
	for _, folder := range buildFolders() {
		paths = append(paths, filepath.Join(folder, l.buildName()))
	}
	if self, err := os.Executable(); err == nil && runtime.GOOS == "linux" && runtime.GOARCH == l.platform.GOARCH {
		paths = append(paths, self)
	}
	for _, path := range paths {
		if content, err := caller.ReadFile(path); err == nil && len(content) > 0 {
			return path, content
		}
	}
	return "", nil
}

// howToGetBuild is the way out of every fault of the build.
func (l *Link) howToGetBuild() string {
	place := filepath.Join(append(buildFolders(), "")[0], l.buildName())
	return fmt.Sprintf("Do one of these:\n"+
		"  save the file of that release as %s\n"+
		"  run this in Leadfoot's source: %s -o %[1]s ./cmd/leadfoot\n"+
		"  install Leadfoot %[3]s on the board", place, l.platform.goBuild(), version.String())
}

func (l *Link) checkVersion(theirs, path string) error {
	if theirs == version.String() {
		return nil
	}
	if path == "" {
		path = "the Leadfoot that is installed on " + l.host
	}
	return fmt.Errorf("%s is %s, and this is %s; both sides must be the same. %s",
		path, theirs, version.String(), l.howToGetBuild())
}

// whyNotInstalled explains the script's last word, which is empty if it said none.
func (l *Link) whyNotInstalled(word, path string) error {
	ended := l.ssh.close()
	const sshFailed = 255
	switch exit, _ := errors.AsType[*exec.ExitError](ended); {
	case l.ssh.complained("No space left on device"), l.ssh.complained("Disk quota exceeded"):
		return l.fullDisk("Leadfoot")
	case word == "unstored":
		return fmt.Errorf("the copy of Leadfoot could not be stored on %s; "+
			"check that ~/.cache there can be written, and that the link carries at least 64 kB a second", l.host)
	case word == "damaged":
		return fmt.Errorf("the copy of Leadfoot arrived on %s damaged; check that the board has sha256sum, "+
			"and that the command of --ssh passes binary data and asks for no terminal", l.host)
	case exit != nil && exit.ExitCode() == sshFailed:
		return fmt.Errorf("the link to %s was lost before Leadfoot had started there; check the network", l.host)
	case path == "":
		return fmt.Errorf("%s needs Leadfoot %s for linux/%s, and neither side has that build. %s",
			l.host, version.String(), l.platform.GOARCH, l.howToGetBuild())
	}
	return fmt.Errorf("%s did not start on %s (%w); it must be built for that board, without cgo. %s",
		path, l.host, cmp.Or(ended, io.EOF), l.howToGetBuild())
}

func (l *Link) fullDisk(what string) error {
	return fmt.Errorf("the disk of %s is full, so %s could not be copied to it; free some space there. "+
		"Earlier copies are in ~/.cache/leadfoot/copies, which is safe to delete", l.host, what)
}

// whyNoRoot explains what sudo said.
func whyNoRoot(host, user, refusal string) string {
	const loss = "Leadfoot runs there without root, and cannot set the clock or use eBPF."
	if !strings.Contains(refusal, "password is required") {
		return fmt.Sprintf("%s cannot use sudo on %s. %s To change that, log in as root.", user, host, loss)
	}
	return fmt.Sprintf("sudo on %s wants a password, which cannot be typed through this link. %s To change that, "+
		"log in as root, or add this line there with sudo visudo: %s ALL=(ALL) NOPASSWD: ALL", host, loss, user)
}
