//go:build linux

package gcstate

import (
	"debug/dwarf"
	"debug/elf"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"leadfoot/internal/goruntime/gobin"
	"leadfoot/internal/test/testtarget"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fromSymbols returns the layout that the symbol table and DWARF give, having
// checked that the fields which are read as a run follow each other.
func fromSymbols(t *testing.T, path string) Layout {
	t.Helper()
	f, err := elf.Open(path)
	must(t, err)
	defer func() { must(t, f.Close()) }()
	symbols, err := f.Symbols()
	must(t, err)
	at := map[string]uint64{}
	for _, s := range symbols {
		at[strings.TrimPrefix(s.Name, "runtime.")] = s.Value
	}
	data, err := f.DWARF()
	must(t, err)
	variables := map[string]string{"runtime.workType": "work", "runtime.gcControllerState": "gcController"}
	for r := data.Reader(); len(variables) > 0; {
		e, err := r.Next()
		if e == nil {
			t.Fatalf("DWARF lacks %v: %v", variables, err)
		}
		name, _ := e.Val(dwarf.AttrName).(string)
		if e.Tag != dwarf.TagStructType || variables[name] == "" {
			continue
		}
		typ, err := data.Type(e.Offset)
		must(t, err)
		for _, field := range typ.(*dwarf.StructType).Field {
			at["."+field.Name] = at[variables[name]] + uint64(field.ByteOffset)
		}
		delete(variables, name)
	}
	run := func(size uint64, fields ...string) uint64 {
		for i, field := range fields {
			if at[field] != at[fields[0]]+size*uint64(i) {
				t.Errorf("%s is not field %d of %v", field, i, fields)
			}
		}
		return at[fields[0]]
	}
	return Layout{
		Stamps: run(8, ".tSweepTerm", ".tMark", ".tMarkTerm", ".tEnd", ".pauseNS"),
		Cycles: run(4, ".cycles", ".stwprocs", ".maxprocs"),
		Heap:   run(8, ".heap0", ".heap1", ".heap2"),
		MarkTimes: run(8, ".assistTime", ".dedicatedMarkTime",
			".fractionalMarkTime", ".idleMarkTime", ".markStartTime"),
		Settings: run(8, ".gcPercent", ".memoryLimit"),
		InitTime: at["runtimeInitTime"], Procs: at["gomaxprocs"], Forced: at[".userForced"], Goal: at[".lastHeapGoal"],
	}
}

func checkLayout(t *testing.T, o testtarget.Options) {
	t.Helper()
	path := testtarget.Build(t, "testdata/empty", o)
	f, err := gobin.Open(path)
	must(t, err)
	defer func() { must(t, f.Close()) }()
	got, err := Decode(f)
	must(t, err)
	for i, store := range got.Stores {
		if store.Addr != got.Stamps+8*uint64(i) || store.Register == gobin.NoRegister {
			t.Errorf("stamp %d is not stored from a register: %+v", i, store)
		}
	}
	got.Stores = Layout{}.Stores
	if diff := cmp.Diff(fromSymbols(t, path), got); diff != "" {
		t.Errorf("%s: symbols (-) and decoding (+) differ:\n%s", f.GoVersion, diff)
	}
	if name := EndFunc(f); !strings.HasPrefix(name, "runtime.gcMarkTermination.func") {
		t.Errorf("the end of a cycle would be probed in %s", name)
	}
	if SweepSite(f) == 0 {
		t.Errorf("%s: no site for the end of sweep", f.GoVersion)
	}
}

func TestLayoutEqualsSymbols(t *testing.T) {
	for name, o := range map[string]testtarget.Options{
		"amd64":     {GOARCH: "amd64"},
		"arm64 PIE": {GOARCH: "arm64", PIE: true},
		"arm":       {GOARCH: "arm"},
	} {
		t.Run(name, func(t *testing.T) { checkLayout(t, o) })
	}
}

func TestMovedStampIsNotTrusted(t *testing.T) {
	path := testtarget.Build(t, "testdata/empty", testtarget.Options{GOARCH: "amd64"})
	f, err := gobin.Open(path)
	must(t, err)
	defer func() { must(t, f.Close()) }()
	l, err := Decode(f)
	must(t, err)
	for i, store := range l.Stores {
		image, err := os.ReadFile(path)
		must(t, err)
		offset, _ := f.Offset(store.PC)
		image[offset+4]++ // The second byte of the displacement.
		must(t, os.WriteFile(path+".moved", image, 0o600))
		moved, err := gobin.Open(path + ".moved")
		must(t, err)
		if _, err := Decode(moved); !errors.Is(err, ErrUnverified) {
			t.Errorf("with stamp %d elsewhere: %v", i, err)
		}
		must(t, moved.Close())
	}
}

func TestPtraceAdviceNamesTheSetting(t *testing.T) {
	for scope, want := range map[string]string{"0": "use sudo", "1": "ptrace_scope=0", "3": "ptrace_scope is 3"} {
		if got := ptraceAdvice(os.ErrPermission, scope); !strings.Contains(got, want) {
			t.Errorf("scope %s: %q", scope, got)
		}
	}
}
