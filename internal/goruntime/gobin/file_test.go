//go:build linux

package gobin

import (
	"bufio"
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testtarget"
)

func mustOpen(t *testing.T, path string) *File {
	t.Helper()
	f, err := Open(path)
	must(t, err)
	t.Cleanup(func() { must(t, f.Close()) })
	return f
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestFunctionsAgreeWithTheSymbolTable(t *testing.T) {
	for name, o := range map[string]testtarget.Options{
		"amd64":        {GOARCH: "amd64"},
		"arm64 PIE":    {GOARCH: "arm64", PIE: true},
		"arm":          {GOARCH: "arm"},
		"external PIE": {GOARCH: runtime.GOARCH, External: true, PIE: true},
	} {
		t.Run(name, func(t *testing.T) {
			if _, err := exec.LookPath("gcc"); o.External && err != nil {
				testenv.Unavailable(t, "external linking needs gcc")
			}
			f := mustOpen(t, testtarget.Churn(t, o))
			if f.Arch != o.GOARCH || !strings.HasPrefix(f.GoVersion, "go1.") {
				t.Errorf("read as %s for %s", f.GoVersion, f.Arch)
			}
			symbols, err := f.elf.Symbols()
			must(t, err)
			checked := 0
			for _, s := range symbols {
				if elf.ST_TYPE(s.Info) != elf.STT_FUNC || !strings.HasPrefix(s.Name, "runtime.gc") ||
					strings.HasSuffix(s.Name, ".abi0") {
					continue
				}
				fn, _ := f.Func(s.Name)
				if at, _ := f.FuncAt(s.Value + s.Size - 1); fn.Entry != s.Value || at != fn {
					t.Errorf("%s is at %#x; by name %+v, by address %+v", s.Name, s.Value, fn, at)
				}
				checked++
			}
			if checked < 30 {
				t.Errorf("only %d functions compared", checked)
			}
			checkProbeSites(t, f)
		})
	}
}

func checkProbeSites(t *testing.T, f *File) {
	t.Helper()
	// The instruction that opens a frame: PUSH BP, or a store of the link register.
	opensFrame := map[string]func([]byte) bool{
		"amd64": func(b []byte) bool { return b[0] == 0x55 },
		"arm64": func(b []byte) bool { return le.Uint32(b)&0xffe00fff == 0xf8000ffe },
		"arm":   func(b []byte) bool { return le.Uint32(b)&0xfffff000 == 0xe52de000 },
	}[f.Arch]
	fn, _ := f.Func("main.tree")
	site, err := f.ProbeSite(fn)
	must(t, err)
	if offset, _ := f.Offset(site); site == fn.Entry || !opensFrame(f.image[offset:]) {
		t.Errorf("the site of main.tree is at +%d: % x", site-fn.Entry, f.Bytes(site, 4))
	}
	leaf, _ := f.Func("runtime.memmove")
	if site, err := f.ProbeSite(leaf); err != nil || site != leaf.Entry {
		t.Errorf("the site of memmove, which has no stack check, is at +%d: %v", site-leaf.Entry, err)
	}
	f.Text += 0x100
	fn, _ = f.Func("main.tree")
	if _, err := f.ProbeSite(fn); err == nil {
		t.Error("a wrong text base still gave a probe site")
	}
}

func TestReplacedStrippedPIE(t *testing.T) {
	path := testtarget.Churn(t, testtarget.Options{Stripped: true, PIE: true})
	cmd := exec.CommandContext(t.Context(), path, "-stdin", "-workers=0")
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	defer func() { must(t, errors.Join(in.Close(), cmd.Wait())) }()
	_, err = bufio.NewReader(out).ReadString('\n')
	must(t, err)
	must(t, os.Remove(path))

	f, err := OpenProcess(cmd.Process.Pid)
	must(t, err)
	defer func() { must(t, f.Close()) }()
	bias, err := f.Bias(cmd.Process.Pid)
	must(t, err)
	memory, err := os.Open(fmt.Sprintf("/proc/%d/mem", cmd.Process.Pid))
	must(t, err)
	defer func() { must(t, memory.Close()) }()
	fn, _ := f.Func("main.main")
	loaded := make([]byte, fn.End-fn.Entry)
	_, err = memory.ReadAt(loaded, int64(fn.Entry+bias))
	must(t, err)
	if len(loaded) == 0 || string(loaded) != string(f.Code(fn)) {
		t.Error("the process has other code at main.main than the file")
	}
}

func TestNotGo(t *testing.T) {
	script := filepath.Join(t.TempDir(), "script")
	must(t, os.WriteFile(script, []byte("#!/bin/sh\n"), 0o600))
	for _, path := range []string{"/bin/sh", script, t.TempDir()} {
		if _, err := Open(path); !errors.Is(err, ErrNotGo) {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestUnknownTableFormat(t *testing.T) {
	path := testtarget.Churn(t, testtarget.Options{Stripped: true})
	f := mustOpen(t, path)
	offset, _ := f.Offset(f.moduleWord(0))
	image := bytes.Clone(f.image)
	image[offset]++
	must(t, os.WriteFile(path+".new", image, 0o600))
	_, err := Open(path + ".new")
	if layout, ok := errors.AsType[*LayoutError](err); !ok || layout.GoVersion != f.GoVersion {
		t.Errorf("got %v, want a LayoutError that knows the release", err)
	}
}

func TestTablesAreFoundWithoutHelpFromTheLinker(t *testing.T) {
	path := testtarget.Churn(t, testtarget.Options{Stripped: true, PIE: true, GOARCH: "arm64"})
	f := mustOpen(t, path)
	want, _ := f.Func("main.main")
	for name, change := range map[string]func(image []byte){
		"pointers only in relocations": func(image []byte) {
			for addr := range f.relocations {
				offset, _ := f.Offset(addr)
				clear(image[offset:][:8])
			}
		},
		"no name for the table's section": func(image []byte) {
			copy(image, bytes.ReplaceAll(image, []byte(".gopclntab\x00"), []byte(".something\x00")))
		},
	} {
		image := bytes.Clone(f.image)
		if change(image); bytes.Equal(image, f.image) {
			t.Fatalf("%s: nothing changed", name)
		}
		changed := filepath.Join(t.TempDir(), "changed")
		must(t, os.WriteFile(changed, image, 0o600))
		if got, ok := mustOpen(t, changed).Func("main.main"); !ok || got != want {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}
