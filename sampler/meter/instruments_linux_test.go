package meter

import (
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/test/testenv"
	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/ppk2"
	"leadfoot/sampler/meter/internal/scpi"
)

// wantSteady reads a meter for a second, and checks that every sample has the same power.
func wantSteady(t *testing.T, spec string, watts, within float64) recording.Meter {
	t.Helper()
	about, got := record(t, spec, time.Second, nil)
	if len(got.samples) == 0 {
		t.Fatalf("%s gave no samples: %v", spec, got.warnings)
	}
	for _, s := range got.samples {
		if math.Abs(about.Watts(s)-watts) > within {
			t.Fatalf("%s: %+v is %v W, want %v", spec, s, about.Watts(s), watts)
		}
	}
	return about
}

func TestBadInstrumentSpecs(t *testing.T) {
	for spec, want := range map[string]string{
		"ppk2":                                "volts is missing",
		"ppk2:volts=12":                       "from 0.8 to 5 V",
		"scpi":                                "give either host",
		"scpi:host=a,channel=CH1;OUTP OFF":    "such as CH2",
		"ina3221:shunt=0.1,channel=0":         "from 1 to 3",
		"mcp3008:volts=5":                     "sensor is missing",
		"command:./plug --token=hunter2":      "run is missing",
		"command:./plug":                      "write run= before",
		"command:run=plug --password=hunter2": "give one of columns, watts and amps",
		"command:amps=I,run=plug":             "volts is missing",
		"command:watts=P,run=plug | head":     "no shell reads this",
		"command:watts=P,run=plug 'a":         "every quote closed",
		"command:columns=counts,run=plug":     "current or power",
	} {
		_, err := Inspect(spec)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, want %q", spec, err, want)
		}
	}
}

func TestAPPK2IsNotOpenedByTheBoardThatItFeeds(t *testing.T) {
	spec := "ppk2:volts=5,dev=" + filepath.Join(t.TempDir(), "ttyACM0")
	if _, err := Open(spec, Options{}); err == nil || !strings.Contains(err.Error(), "--local-meter") {
		t.Error(err)
	}
	if _, err := Open(spec, Options{OtherMachine: true}); err == nil || !strings.Contains(err.Error(), "there is no") {
		t.Error(err)
	}
}

func TestPPK2OnATerminal(t *testing.T) {
	sim := &ppk2.Simulator{Amps: func(int64, recording.Time) (float64, bool) { return 0.3, true }}
	path, _ := plug(t, func(heard []byte, now recording.Time) []byte {
		sim.Received(heard, now)
		return sim.Sent(nil, now)
	})
	wantSteady(t, "ppk2:volts=5,dev="+path, 1.5, 0.003)
}

// serveSupply plays a supply on loopback, and returns its port.
func serveSupply(t *testing.T) (*scpi.Simulator, int) {
	t.Helper()
	supply := &scpi.Simulator{Volts: [3]float64{5.1, 12}, Amps: [3]float64{0.812, 1.25}}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				supply.Serve(conn)
				_ = conn.Close()
			}()
		}
	}()
	return supply, listener.Addr().(*net.TCPAddr).Port
}

func TestSupplyOverTCPAndSerial(t *testing.T) {
	t.Parallel()
	supply, port := serveSupply(t)
	wantSteady(t, fmt.Sprintf("scpi:host=127.0.0.1:%d,channel=CH2", port), 15, 1e-9)
	path, _ := plug(t, func(heard []byte, _ recording.Time) []byte {
		if len(heard) == 0 {
			return nil
		}
		return []byte(supply.Answer(string(heard)))
	})
	if about := wantSteady(t, "scpi:dev="+path, 5.1*0.812, 1e-9); !about.TotalsOnly || supply.Commands() != nil {
		t.Errorf("%+v was sent %q", about, supply.Commands())
	}
}

// sigrok takes the simulator for a real supply. It prints the first output in mA, and the second in A.
func TestSigrokReadsTheSameSupply(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("sigrok-cli"); err != nil {
		testenv.Unavailable(t, "sigrok-cli is not installed")
	}
	for output, watts := range map[int]float64{1: 5.1 * 0.812, 2: 15} {
		_, port := serveSupply(t)
		wantSteady(t, fmt.Sprintf("command:amps=I%[1]d,supply=V%[1]d,run=sigrok-cli --continuous -O analog "+
			"-d scpi-pps:conn=tcp-raw/127.0.0.1/%[2]d --channels V%[1]d,I%[1]d", output, port), watts, 1e-9)
	}
}

func TestAProgramThatPrintsOneReading(t *testing.T) {
	t.Parallel()
	about := wantSteady(t,
		`command:watts=Power,every=150ms,run=printf '{"Power":4.5,"a":"%s"}' http://me:hunter2@plug/`,
		4.5, 1e-9)
	if !about.TotalsOnly || strings.Contains(about.Spec, "hunter2") {
		t.Errorf("%+v", about)
	}
}

func TestAProgramsFaultsAreNamed(t *testing.T) {
	for run, want := range map[string]string{
		"./no-such-program": "give its path",
		"echo 4":            "set every",
		`sh -c 'echo refused password=hunter2 >&2; exit 7'`: `exit status 7; on standard error it said "refused pass`,
		"head -c 100000 /dev/zero":                          "without a newline",
	} {
		_, err := Open("command:columns=watts,run="+run, Options{})
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %s", run, err, want)
		}
	}
}

func TestAProgramAndItsChildrenEndWithTheMeter(t *testing.T) {
	t.Parallel()
	pids := filepath.Join(t.TempDir(), "pids")
	wantSteady(t, `command:columns=volts+ma,run=sh -c 'trap "" TERM PIPE; sleep 600 & echo $$ $! >"$0"; `+
		`while :; do echo 5,600; sleep 0.02; done' `+pids, 3, 1e-9)
	text, err := os.ReadFile(pids)
	if err != nil || len(strings.Fields(string(text))) != 2 {
		t.Fatal(text, err)
	}
	for field := range strings.FieldsSeq(string(text)) {
		pid, _ := strconv.Atoi(field)
		fd, err := unix.PidfdOpen(pid, 0)
		if errors.Is(err, unix.ESRCH) {
			continue
		}
		if n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 30_000); n == 0 {
			t.Errorf("process %d still runs: %v", pid, err)
		}
		_ = unix.Close(fd)
	}
}

func TestFindReadsOnlyTheKernelsLists(t *testing.T) {
	root := t.TempDir()
	for node, uevent := range map[string]string{
		"hidraw/hidraw0":  "HID_ID=0003:0000046D:0000C52B",
		"hidraw/hidraw1":  "DRIVER=hid-generic\nHID_ID=0003:00002E3C:00005558",
		"tty/ttyACM0":     "PRODUCT=2341/43/1",
		"tty/ttyACM1":     "PRODUCT=1915/c00a/100",
		"tty/ttyACM2":     "PRODUCT=1915/c00a/100",
		"usbmisc/usbtmc0": "",
	} {
		dir := filepath.Join(root, "sys/class", node, "device")
		err := errors.Join(os.MkdirAll(dir, 0o777), os.WriteFile(filepath.Join(dir, "uevent"), []byte(uevent), 0o666))
		if err != nil {
			t.Fatal(err)
		}
	}
	var specs []string
	for _, f := range Find(root) {
		if _, err := Inspect(f.Spec); err != nil {
			t.Error(err)
		}
		specs = append(specs, f.Spec)
	}
	if want := []string{
		"fnirsi:dev=/dev/hidraw1", "ppk2:volts=5", "scpi:dev=/dev/usbtmc0",
	}; !slices.Equal(specs, want) {
		t.Errorf("found %q", specs)
	}
	if _, err := chooseTester(findFNIRSI(root), "/dev/hidraw0"); err == nil {
		t.Error("a mouse was taken for a tester")
	}
}
