//go:build linux

package gobin

import (
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"leadfoot/internal/test/testtarget"
)

// The toolchain's disassembler is the independent witness.
func TestReturnSitesAreThoseOfTheDisassembler(t *testing.T) {
	for _, arch := range []string{"amd64", "arm64"} {
		path := testtarget.Churn(t, testtarget.Options{GOARCH: arch})
		listing, err := exec.Command("go",
			"tool", "objdump", "-s", `^(main|fmt|sync)\.|^runtime\.(gc|\(\*gc)`, path).Output()
		if err != nil {
			t.Fatal(err)
		}
		f, err := Open(path)
		if err != nil {
			t.Fatal(err)
		}
		want := map[Func][]uint64{}
		for line := range strings.Lines(string(listing)) {
			if fields := strings.Fields(line); len(fields) >= 4 && fields[3] == "RET" {
				pc, _ := strconv.ParseUint(fields[1], 0, 64)
				if fn, _ := f.FuncAt(pc); !f.Assembly(fn) && !f.Generated(fn) {
					want[fn] = append(want[fn], pc)
				}
			}
		}
		for fn := range f.Funcs() {
			if f.Assembly(fn) || f.Generated(fn) || strings.HasPrefix(fn.Name, "go:") {
				continue
			}
			sites, err := f.Sites(fn)
			var got []uint64
			for _, site := range sites.Returns {
				got = append(got, site.Addr)
			}
			if err != nil || want[fn] != nil && !slices.Equal(got, want[fn]) {
				t.Errorf("%s %s: returns at %x, %v; want %x", arch, fn.Name, got, err, want[fn])
			}
		}
		if err := f.Close(); err != nil || len(want) < 100 {
			t.Errorf("%s: compared %d functions, %v", arch, len(want), err)
		}
	}
}
