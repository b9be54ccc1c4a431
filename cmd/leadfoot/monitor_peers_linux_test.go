package main

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"leadfoot/internal/test/testboard"
	"leadfoot/internal/test/testenv"
	"leadfoot/internal/test/testmonitor"
)

// prometheusTool finds a program of Debian's package, which scripts/test unpacks without installing it.
func prometheusTool(t *testing.T, name string) string {
	t.Helper()
	cache, _ := os.UserCacheDir()
	for _, candidate := range []string{filepath.Join(cache, "leadfoot/prometheus/usr/bin", name), name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	testenv.Unavailable(t, name+` is missing; run "scripts/test tools"`)
	return ""
}

// blockOf returns the text of the first block of code in a language.
func blockOf(page, language string) string {
	_, block, _ := strings.Cut(page, "```"+language+"\n")
	block, _, _ = strings.Cut(block, "```")
	return block
}

// startPrometheus starts a server on loopback, and returns what asks it for the first series of a query.
func startPrometheus(t *testing.T, config string) func(query string) (labels map[string]string, value float64) {
	t.Helper()
	server := exec.Command(prometheusTool(t, "prometheus"), "--web.listen-address=127.0.0.1:0",
		"--config.file=prometheus.yml", "--storage.tsdb.path=data")
	server.Dir = t.TempDir()
	log, err := server.StderrPipe()
	noError(t, err, os.WriteFile(filepath.Join(server.Dir, "prometheus.yml"), []byte(config), 0o600), server.Start())
	t.Cleanup(func() { _, _ = server.Process.Kill(), server.Wait() })
	var address []string
	for lines := bufio.NewScanner(log); address == nil; {
		if !lines.Scan() {
			t.Fatal("Prometheus did not start")
		}
		address = regexp.MustCompile(`"Listening on" address=(\S+)`).FindStringSubmatch(lines.Text())
	}
	go io.Copy(io.Discard, log) //nolint:errcheck // It ends with the server.
	return func(query string) (labels map[string]string, value float64) {
		var answer struct {
			Data struct {
				Result []struct {
					Metric map[string]string
					Value  [2]json.Number
				}
			}
		}
		awaitFor(t, "an answer to "+query, func() bool {
			response, err := http.Get("http://" + address[1] + "/api/v1/query?query=" + url.QueryEscape(query))
			noError(t, err)
			defer response.Body.Close() //nolint:errcheck // It was only read.
			return json.NewDecoder(response.Body).Decode(&answer) == nil && len(answer.Data.Result) > 0
		})
		value, err := answer.Data.Result[0].Value[1].Float64()
		noError(t, err)
		return answer.Data.Result[0].Metric, value
	}
}

func TestPrometheusScrapesTheMonitorAsTheManualSays(t *testing.T) {
	promtool := prometheusTool(t, "promtool")
	program, name := monitoredProgram(t, "\"} 1\n\\")
	path := filepath.Join(t.TempDir(), "meter")
	unplug, err := testmonitor.Plug(path, func() float64 { return 2.5 })
	noError(t, err)
	defer func() { noError(t, unplug()) }()
	service := startMonitored(t, program)
	m := startMonitor(t, "--match", name, "--meter", testmonitor.MeterSpec(path), "--keep", "kept",
		"--root", testboard.Fixture(t, "pi4"))
	page, err := os.ReadFile("../../docs/monitor.md")
	noError(t, err)
	address := strings.TrimSuffix(strings.TrimPrefix(m.url, "http://"), "/metrics")
	m.await("meter_up", 1)
	ask := startPrometheus(t, strings.NewReplacer("127.0.0.1:9876", address, "30s", "1s").
		Replace(blockOf(string(page), "yaml")))

	ask("leadfoot_energy_joules_total > 0")
	noError(t, service.Collect(40))
	labels, cycles := ask("leadfoot_gc_cycles_total >= 40")
	if cycles != 40 || labels["program"] != name || labels["source"] != "measured" {
		t.Errorf("%g cycles with the labels %q", cycles, labels)
	}
	for query := range strings.Lines(blockOf(string(page), "promql")) {
		if query[0] != '#' && query != "\n" {
			if _, value := ask(query); value < 0 {
				t.Errorf("%s gives %g", query, value)
			}
		}
	}
	for _, m := range regexp.MustCompile("`(leadfoot_\\w+)`").FindAllStringSubmatch(string(page), -1) {
		ask(`{__name__=~"` + m[1] + `(_count)?"}`)
	}

	text, _, err := testmonitor.Scrape(m.url)
	noError(t, err)
	check := exec.Command(promtool, "check", "metrics")
	check.Stdin = strings.NewReader(text)
	if out, err := check.CombinedOutput(); err != nil {
		t.Errorf("promtool: %v\n%s", err, out)
	}
	for _, other := range []string{"/", "/debug/pprof/", "/debug/vars", "/kept/"} {
		if _, _, err := testmonitor.Scrape("http://" + address + other); err == nil {
			t.Errorf("%s is served", other)
		}
	}
}

const monitorUnit = "../../scripts/leadfoot-monitor.service"

func TestSystemdAcceptsTheUnit(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		testenv.Unavailable(t, "systemd-analyze is missing")
	}
	unit, err := os.ReadFile(monitorUnit)
	path := filepath.Join(t.TempDir(), filepath.Base(monitorUnit))
	noError(t, err)
	// It names a misspelt key and still exits with 0, so what counts is that it says nothing.
	for more, clean := range map[string]bool{"": true, "[Service]\nProtectSistem=yes\n": false} {
		text := strings.ReplaceAll(string(unit), "/usr/bin/leadfoot", "/bin/true") + more
		noError(t, os.WriteFile(path, []byte(text), 0o644))
		verify := exec.Command("systemd-analyze", "verify", "--man=no", "--recursive-errors=no", path)
		out, err := verify.CombinedOutput()
		if (err == nil && len(out) == 0) != clean {
			t.Errorf("with %q added: %v\n%s", more, err, out)
		}
	}
}

func TestTheUnitsCapabilitiesAreEnoughForAnotherUsersService(t *testing.T) {
	testenv.NeedRoot(t, "dropping capabilities")
	needSource(t, "ebpf")
	program, name := monitoredProgram(t, "")
	unit, err := os.ReadFile(monitorUnit)
	noError(t, err)
	_, capabilities, _ := strings.Cut(string(unit), "\nCapabilityBoundingSet=")
	capabilities, _, _ = strings.Cut(capabilities, "\n")
	bounds := "-all," + strings.NewReplacer("CAP_", "+", " ", ",").Replace(capabilities)

	v := monitorInvocation(t, "--match", name, "--root", testboard.New(t), "--meter", "none", "--policy", "cap:900MHz")
	wrapper := exec.Command("setpriv", append([]string{"--no-new-privs", "--bounding-set", strings.ToLower(bounds)},
		v.Args...)...)
	v.Path, v.Args = wrapper.Path, wrapper.Args
	m := startMonitorAs(t, v)
	m.awaitMessage("Waiting for")
	service := startMonitored(t, "setpriv", "--reuid", strconv.Itoa(nobody), "--regid", strconv.Itoa(nobody),
		"--clear-groups", program)
	m.awaitMessage("(events: ebpf)")
	noError(t, service.Collect(10))
	m.await("gc_cycles_total", 10)
	noError(t, m.Process.Signal(syscall.SIGTERM), m.wait())
}
