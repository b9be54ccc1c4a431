package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"leadfoot/internal/test/testboard"
	"leadfoot/internal/test/testenv"
)

const storedRun = "../../internal/test/compat/testdata/format1/run.lfr"

func noError(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// inShell prepares a shell script, in a folder that holds the recording in.lfr.
func inShell(t *testing.T, script string) *invocation {
	t.Helper()
	v := invoke(t)
	v.Path, v.Args = "/bin/sh", []string{"sh", "-ec", script}
	stored, err := os.ReadFile(storedRun)
	noError(t, err, os.WriteFile(filepath.Join(v.Dir, "in.lfr"), stored, 0o644))
	return v
}

// underSudo is like inShell, for a script that acts as if nobody had called sudo.
func underSudo(t *testing.T, script string) *invocation {
	t.Helper()
	testenv.NeedRoot(t, "acting as sudo does")
	v := inShell(t, script)
	v.Env = append(v.Env, fmt.Sprint("SUDO_UID=", nobody), fmt.Sprint("SUDO_GID=", nobody))
	return v
}

func (v *invocation) text(name string) string {
	v.t.Helper()
	text, err := os.ReadFile(filepath.Join(v.Dir, name))
	noError(v.t, err)
	return string(text)
}

func TestUnderSudoNoPathReachesRootsFiles(t *testing.T) {
	t.Parallel()
	// Only root may read secret or enter closed, and only root may write to guarded.
	const setUp = `echo hunter2 >secret; chmod 600 secret; echo precious >guarded; chmod 644 guarded
		ln -s guarded link; mkdir -m 700 closed; cp in.lfr closed
		cpu=tree/sys/devices/system/cpu; iio=tree/sys/bus/iio/devices/iio:device0
		mkdir -p $cpu/cpufreq $iio tree/dev tree/run/leadfoot tree/sys/class/hwmon/hwmon0; chown -R 65534 tree
		`
	for name, script := range map[string]string{
		"output in settings": `printf 'output="guarded"\nforce=true' >leadfoot.toml; leadfoot run true`,
		"experiment":         `leadfoot ab --arm GOGC=400 --rounds 3 -o closed/new true`,
		"link at run -o":     `leadfoot run --force -o link true`,
		"new recording":      `leadfoot run -o closed/new true`,
		"link at report -o":  `leadfoot report in.lfr --force -o link`,
		"link at diff -o":    `leadfoot diff closed/in.lfr in.lfr --force -o link`,
		"link at import -o":  `leadfoot import --gctrace gc.log --force -o link`,
		"report's input":     `leadfoot report closed/in.lfr`,
		"import's input":     `leadfoot import --gctrace secret -o new`,
		"metrics":            `echo 'metrics="secret"' >leadfoot.toml; leadfoot run true`,
		"settings":           `ln -s secret leadfoot.toml; leadfoot run true`,
		"plan":               `leadfoot ab --plan secret true`,
		"board profile":      `mkdir boards; ln -s ../secret boards/mine.toml; leadfoot run --board sim:mine true`,
		"calibration":        `leadfoot calibrate --check --file secret 0mA.csv`,
		"readings":           `leadfoot calibrate --file new 0=secret 500mA.csv`,
		"new calibration":    `leadfoot calibrate --force --file link 0mA.csv 500mA.csv`,
		"hwmon in a tree": `ln -s $PWD/secret tree/sys/class/hwmon/hwmon0/power1_input
			leadfoot run --root tree --meter hwmon true`,
		"cpufreq journal": `ln -s $PWD $cpu/cpufreq/policy0
			echo '{"settings": [{"path": "'${cpu#tree/}'/cpufreq/policy0/guarded", "value": "planted"}]}' \
				>tree/run/leadfoot/journal.json
			leadfoot restore --root tree`,
		"iio journal": `ln -s $PWD $iio/buffer; touch tree/dev/iio:device0
			echo '{"instance": '$(stat -c %i $iio)', "settings": [{"path": "buffer/guarded", "value": "planted"}]}' \
				>tree/run/leadfoot/iio:device0.json
			leadfoot restore --root tree`,
	} {
		t.Run(name, func(t *testing.T) {
			v := underSudo(t, madeInputs+setUp+script)
			err := v.Run()
			said := v.stdout.String() + v.stderr.String()
			if err == nil || !strings.Contains(said, "permission denied") || strings.Contains(said, "hunter2") {
				t.Errorf("%v:\n%s", err, said)
			}
			closed, _ := os.ReadDir(filepath.Join(v.Dir, "closed"))
			if got := v.text("guarded"); got != "precious\n" || len(closed) != 1 {
				t.Errorf("root's file holds %q, and root's folder %v", got, closed)
			}
		})
	}
}

func TestAPlanCannotGiveRoot(t *testing.T) {
	t.Parallel()
	for _, line := range []string{"as-root = true", "AS_ROOT = true", "ab.as-root = true"} {
		v := inShell(t, `echo 'plan = "plan.toml"' >leadfoot.toml; echo '`+line+`' >plan.toml
			leadfoot ab --arm GOGC=400 --rounds 3 -- touch ran`)
		v.finish(statusUsage)
		if want := "plan.toml:1: a plan cannot give its programs root"; !strings.Contains(v.stderr.String(), want) {
			t.Errorf("for %s: %s", line, &v.stderr)
		}
	}
}

// governedUnderSudo prepares a capped run of a script on a tree that is the
// caller's. The script finds the first domain's folder in $0.
func governedUnderSudo(t *testing.T, script string) (v *invocation, tree string) {
	t.Helper()
	v = underSudo(t, `leadfoot run --root tree --meter none --policy always:900MHz -o run.lfr -- \
		sh -c '`+script+`' tree/`+testboard.CPUFreq+`/policy0`)
	tree = filepath.Join(v.Dir, "tree")
	noError(t, os.CopyFS(tree, os.DirFS(testboard.New(t))))
	give := func(path string, _ fs.DirEntry, _ error) error { return os.Chown(path, nobody, nobody) }
	noError(t, filepath.WalkDir(tree, give))
	return v, tree
}

func TestUnderSudoTheGovernorsProcessUsesNoRootInATree(t *testing.T) {
	t.Parallel()
	// The program exchanges the journal that the governor's process will put back.
	v, _ := governedUnderSudo(t, `ln -s $PWD $0/out; mv tree/run tree/moved; mkdir -p tree/run/leadfoot
		cp journal.json tree/run/leadfoot`)
	journal := `{"settings": [{"path": "` + testboard.CPUFreq + `/policy0/out/guarded", "value": "planted"}]}`
	noError(t, os.WriteFile(filepath.Join(v.Dir, "journal.json"), []byte(journal), 0o644))
	noError(t, os.WriteFile(filepath.Join(v.Dir, "guarded"), []byte("precious"), 0o644))
	err := v.Run()
	if got := v.text("guarded"); got != "precious" || !strings.Contains(v.stderr.String(), "permission denied") {
		t.Errorf("root's file holds %q; %v:\n%s", got, err, &v.stderr)
	}
}

func TestUnderSudoTheCallersOwnTreeIsGoverned(t *testing.T) {
	t.Parallel()
	v, tree := governedUnderSudo(t, `cat $0/scaling_max_freq`)
	v.finish(0)
	during, after := v.stdout.String(), testboard.Get(tree, "policy0/scaling_max_freq")
	if during != "900000\n" || after != "1200000" {
		t.Errorf("the ceiling was %q during the run, and %q after it", during, after)
	}
}

func TestUnderSudoStreamsAndDevicesWork(t *testing.T) {
	t.Parallel()
	// The pipes are root's, as sudo's own terminal and pipes are.
	v := underSudo(t, madeInputs+`leadfoot report in.lfr -o /dev/null; leadfoot run -o /dev/null true
		cat gc.log | leadfoot import --gctrace /dev/stdin -o new.lfr >&2
		leadfoot report in.lfr >want; leadfoot report in.lfr -o /dev/stdout | cmp - want
		stat -c %u new.lfr`)
	if v.finish(0); v.stdout.String() != fmt.Sprintln(nobody) {
		t.Errorf("the import belongs to %s", &v.stdout)
	}
}

func TestUnderSudoTheRecordingIsReadBackAsTheCaller(t *testing.T) {
	t.Parallel()
	v := underSudo(t, `chmod 600 in.lfr; leadfoot run -o run.lfr -- ln -sf in.lfr run.lfr`)
	if v.finish(statusOwnFailure); !strings.Contains(v.stderr.String(), "permission denied") {
		t.Error(&v.stderr)
	}
}

func TestUnderSudoADryRunReadsTheProgramAsTheCaller(t *testing.T) {
	t.Parallel()
	v := underSudo(t,
		`cp "$(command -v leadfoot)" app; chmod 711 app; leadfoot run --dry-run --metric allocations ./app`)
	if v.finish(statusOwnFailure); !strings.Contains(v.stderr.String(), "permission denied") {
		t.Error(&v.stderr)
	}
}
