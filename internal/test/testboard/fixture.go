package testboard

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// LimiterTrips is the file in which the 845c's fixture counts the starts of its big cores' limiter.
const LimiterTrips = "sys/kernel/irq/41/per_cpu_count"

// A fixture is what a board's own kernel shows of it.
type fixture struct {
	compatible, governor string
	// bus is the I2C bus on the header's first pins.
	bus     int
	domains []fixtureDomain
}

type fixtureDomain struct {
	cpus []int
	mhz  []float64
}

// raspberryPi has steps of 100 MHz.
func raspberryPi(model string, lowestMHz, topMHz float64) fixture {
	d := fixtureDomain{cpus: []int{0, 1, 2, 3}}
	for mhz := lowestMHz; mhz <= topMHz; mhz += 100 {
		d.mhz = append(d.mhz, mhz)
	}
	return fixture{"raspberrypi," + model, "ondemand", 1, []fixtureDomain{d}}
}

// The 820c and the 845c have more steps between these.
var fixtures = map[string]fixture{
	"pi3b":     raspberryPi("3-model-b", 600, 1200),
	"pi3bplus": raspberryPi("3-model-b-plus", 600, 1400),
	"pizero2w": raspberryPi("model-zero-2-w", 600, 1000),
	"pi4":      raspberryPi("4-model-b", 600, 1500),
	"pi5":      raspberryPi("5-model-b", 1500, 2400),
	"db410c": {"qcom,apq8016-sbc", "schedutil", 0, []fixtureDomain{
		{[]int{0, 1, 2, 3}, []float64{200, 400, 800, 998.4}}}},
	"db820c": {"arrow,apq8096-db820c", "schedutil", 0, []fixtureDomain{
		{[]int{0, 1}, []float64{307.2, 729.6, 1113.6, 1593.6}},
		{[]int{2, 3}, []float64{307.2, 940.8, 1478.4, 2150.4}}}},
	"db845c": {"thundercomm,db845c", "schedutil", 14, []fixtureDomain{
		{[]int{0, 1, 2, 3}, []float64{300, 748.8, 1228.8, 1766.4}},
		{[]int{4, 5, 6, 7}, []float64{825.6, 1363.2, 1920, 2649.6}}}},
}

// Pis and DragonBoards name the boards that have a [Fixture].
var (
	Pis          = []string{"pi3b", "pi3bplus", "pizero2w", "pi4", "pi5"}
	DragonBoards = []string{"db410c", "db820c", "db845c"}
)

// HeaderBus returns the number that a board's kernel gives the I2C bus on the header's first pins.
func HeaderBus(board string) int { return fixtures[board].bus }

// Fixture returns a root of plain files that looks like the named board as it is first started.
// No clock follows its limits.
func Fixture(tb testing.TB, board string) string {
	tb.Helper()
	_ = os.Unsetenv("SUDO_UID") // The tree is private, so "sudo go test" must not act for its caller.
	f, root := fixtures[board], tb.TempDir()
	Write(tb, root, "proc/device-tree/compatible", f.compatible)
	Write(tb, root, "sys/class/thermal/thermal_zone0/temp", "45000")
	for _, d := range f.domains {
		var steps []string
		for _, mhz := range d.mhz {
			steps = append(steps, fmt.Sprintf("%.0f", mhz*1000))
		}
		cpus, top := strings.Trim(fmt.Sprint(d.cpus), "[]"), steps[len(steps)-1]
		for name, value := range map[string]string{
			"related_cpus": cpus, "affected_cpus": cpus, "scaling_available_frequencies": strings.Join(steps, " "),
			"scaling_available_governors": "ondemand userspace performance schedutil", "scaling_governor": f.governor,
			"scaling_min_freq": steps[0], "scaling_max_freq": top, "scaling_cur_freq": top,
		} {
			Set(tb, root, fmt.Sprintf("policy%d/%s", d.cpus[0], name), value)
		}
	}
	if f.governor == "ondemand" {
		Write(tb, root, "boot/firmware/config.txt", "[all]")
	} else {
		Write(tb, root, fmt.Sprintf("sys/bus/i2c/devices/i2c-%d/name", f.bus), "header")
	}
	if board == "db845c" {
		Write(tb, root, "sys/bus/platform/drivers/qcom-cpufreq-hw/uevent", "")
		Write(tb, root, "sys/kernel/irq/41/actions", "dcvsh-irq-4")
		Write(tb, root, LimiterTrips, "0,0,0,0,0,0,0,0")
	}
	return root
}

// Write writes a line to a file, given relative to a root.
func Write(tb testing.TB, root, name, value string) {
	tb.Helper()
	path := filepath.Join(root, name)
	must(tb, os.MkdirAll(filepath.Dir(path), 0o755))
	must(tb, os.WriteFile(path, []byte(value+"\n"), 0o644))
}
