package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"leadfoot/boards"
	"leadfoot/governor"
	"leadfoot/internal/test/testboard"
	"leadfoot/internal/test/testtarget"
	"leadfoot/sampler/meter"
)

// briefDemo in the environment makes the demo take all its steps, in less time. Other tests run it in full.
const briefDemo = "LEADFOOT_TEST_BRIEF_DEMO"

func init() {
	if os.Getenv(briefDemo) != "" {
		demoTime, demoRounds, demoTrialTime = 100*time.Millisecond, 3, 20*time.Millisecond
	}
}

func readPage(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// A command or a help text that names no simulated board is given for every real one.
func TestExamplePoliciesFitEveryBoard(t *testing.T) {
	var help strings.Builder
	if status := execute([]string{"manual"}, nil, &help, &help); status != 0 {
		t.Fatal(&help)
	}
	lines := strings.Split(help.String(), "\n")
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, page := range append(pages, "../../README.md") {
		lines = append(lines, regexp.MustCompile(`leadfoot [a-z]+ .*`).FindAllString(readPage(t, page), -1)...)
	}
	lines = slices.DeleteFunc(lines, func(line string) bool { return strings.Contains(line, "sim:") })
	policy, checked := regexp.MustCompile(`\b(cap|midpoint|boost|always|random):[\d.]+(%|[MG]Hz)`), 0
	for _, name := range slices.Concat(testboard.Pis, testboard.DragonBoards) {
		board, err := boards.Detect(testboard.Fixture(t, name))
		if err != nil || board.Describe().Name != name {
			t.Fatalf("the fixture of %s gives %+v, %v", name, board, err)
		}
		for _, line := range lines {
			for _, text := range policy.FindAllString(line, -1) {
				spec, err := governor.Parse(text)
				if checked++; err == nil {
					err = spec.Check(board.Describe(), "")
				}
				if err != nil {
					t.Errorf("on %s, %q: %v", name, line, err)
				}
			}
		}
	}
	if checked == 0 {
		t.Error("no example was found")
	}
}

// The slow tests follow the pages on every board, and with their demos.
func TestBoardPages(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	followPages(t, []string{"pi5", "db845c"}, false)
}

func followPages(t *testing.T, names []string, demos bool) {
	t.Helper()
	app := testtarget.Build(t, "testdata/programs/app", testtarget.Options{})
	// The commands mostly wait for a meter, so all boards run at once, however few cores there are.
	var running sync.WaitGroup
	for _, name := range names {
		running.Go(func() { t.Run(name, func(t *testing.T) { followPage(t, name, app, demos) }) })
	}
	running.Wait()
}

func followPage(t *testing.T, board, app string, demos bool) {
	t.Helper()
	r := &pageReader{t: t, board: board, root: testboard.Fixture(t, board), home: t.TempDir(), demos: demos}
	if err := os.Symlink(app, filepath.Join(r.home, "app")); err != nil {
		t.Fatal(err)
	}
	if slices.Contains(testboard.Pis, board) {
		r.follow(readPage(t, "../../docs/pi.md"))
	} else {
		r.follow(readPage(t, "../../docs/dragonboard.md"))
	}
}

// A pageReader does what a board's page says, on that board's fixture.
//
// Plain files answer no ioctl, so hwmon and serial meters stand in for the page's I2C meters
// and the PMIC. Of the page's meters only the bus is checked here, and the rig tests their drivers.
type pageReader struct {
	t                 *testing.T
	board, root, home string
	demos             bool
	// port is a serial meter's, which is the one that is calibrated.
	port string
	// measures is set once there is a meter.
	measures bool
}

const standIn = "hwmon:device=ina226"

// pageItem matches a heading, a fenced block with its language, an indented line, or a command in a sentence.
var pageItem = regexp.MustCompile("(?m)^#+ (.*)|^```(\\w+)\n([^`]*)```|^    (.*)|`((?:sudo|leadfoot) [^`]*)`")

func (r *pageReader) follow(page string) {
	for name, value := range map[string]string{
		"name": "ina226", "curr1_input": "600", "in1_input": "5100", "update_interval": "35",
	} {
		testboard.Write(r.t, r.root, "sys/class/hwmon/hwmon0/"+name, value)
	}
	ownMeter := strings.Replace(readPage(r.t, "../../boards/profiles/pi5.toml"), `"pmic"`, `"`+standIn+`"`, 1)
	testboard.Write(r.t, r.home, "config/boards/pi5.toml", ownMeter)
	r.measures = r.board == "pi5"
	r.startSerialMeter()
	r.writeSettings("")

	applies := true
	for _, item := range pageItem.FindAllStringSubmatch(page, -1) {
		switch heading, language, block, line := item[1], item[2], item[3], item[4]+item[5]; {
		case heading != "":
			applies = !strings.HasPrefix(heading, "On a Pi 5") || r.board == "pi5"
		case !applies || strings.ContainsAny(line, "─│"): // The second is a diagram.
		case language == "ini":
			testboard.Write(r.t, r.root, "boot/firmware/config.txt", block)
		case language == "toml":
			r.nameMeter(page, block)
		default:
			command, _, _ := strings.Cut(line, "#")
			r.run(strings.TrimSpace(command))
		}
	}
}

// startSerialMeter prints a current of about 600 mA until the test ends.
func (r *pageReader) startSerialMeter() {
	var device *os.File
	device, r.port = abTerminal(r.t)
	go func() {
		for n := 0; r.t.Context().Err() == nil; n++ {
			fmt.Fprintf(device, "5.1,%.3f\n", 0.597+float64(n%7)/1000)
			time.Sleep(5 * time.Millisecond)
		}
	}()
}

// writeSettings points every command at the fixture, and makes it brief.
func (r *pageReader) writeSettings(more string) {
	testboard.Write(r.t, r.home, "config/leadfoot.toml", fmt.Sprintf("%s\nroot = %q\nidle = \"100ms\"\n"+
		"[ab]\nrounds = 3\nwarmup = 0\n[calibrate]\nduration = \"2s\"\nmeter = %q",
		more, r.root, "serial:columns=volts+amps,dev="+r.port))
}

func (r *pageReader) nameMeter(page, setting string) {
	spec := strings.Trim(strings.TrimPrefix(strings.TrimSpace(setting), "meter = "), `"`)
	if other := regexp.MustCompile("on an 845c write `(bus=\\d+)`").FindStringSubmatch(page); r.board == "db845c" {
		spec = regexp.MustCompile(`bus=\d+`).ReplaceAllString(spec, other[1])
	}
	info, err := meter.Inspect(spec)
	if _, missing := os.Stat(filepath.Join(r.root, info.Device)); err != nil || missing != nil || info.Addr == 0 {
		r.t.Errorf("the meter %s is not on the header's bus: %+v, %v, %v", spec, info, err, missing)
	}
	r.writeSettings(fmt.Sprintf("meter = %q", standIn))
	r.measures = true
}

func (r *pageReader) run(command string) {
	words := strings.Fields(strings.TrimPrefix(command, "sudo "))
	tee := regexp.MustCompile(`^echo (\S+) \| sudo tee (\S+)$`).FindStringSubmatch(command)
	switch {
	case tee != nil:
		testboard.Write(r.t, r.root, tee[2], tee[1])
	case command == "sudo poweroff":
		r.startAgain()
	case len(words) < 2 || words[0] != "leadfoot":
		r.t.Fatalf("the page has a step that this test does not know: %q", command)
	case words[1] != "demo" || r.demos:
		r.leadfoot(words[1:])
	}
}

// startAgain gives the header's bus a device, if the steps so far have asked for one.
func (r *pageReader) startAgain() {
	modules, _ := os.ReadFile(filepath.Join(r.root, "etc/modules-load.d/i2c-dev.conf"))
	config, notPi := os.ReadFile(filepath.Join(r.root, "boot/firmware/config.txt"))
	if string(modules) == "i2c-dev\n" && (notPi != nil || strings.Contains(string(config), "i2c_arm=on")) {
		testboard.Write(r.t, r.root, fmt.Sprint("dev/i2c-", testboard.HeaderBus(r.board)), "")
	}
}

func (r *pageReader) leadfoot(args []string) {
	found := testboard.Settings(r.root)
	cmd := exec.Command("leadfoot", args...)
	if cmd.Dir = r.home; args[0] == "calibrate" {
		cmd.Stdin = strings.NewReader("600mA\n\n")
	}
	cmd.Env = append(os.Environ(), "LEADFOOT_CONFIG_DIR="+filepath.Join(r.home, "config"), promptExit, briefDemo+"=1")
	out, err := cmd.CombinedOutput()
	text := strings.Join(strings.Fields(string(out)), " ")
	r.t.Logf("leadfoot %s\n%s", strings.Join(args, " "), out)
	measures := r.measures && slices.Contains([]string{"run", "ab"}, args[0]) && !slices.Contains(args, "none")
	switch {
	case err != nil:
		r.t.Errorf("leadfoot %s: %v", args[0], err)
	case measures && !strings.Contains(text, "Measured"):
		r.t.Errorf("leadfoot %s did not measure", args[0])
	case strings.Contains(text, "I2C clock follows"):
		r.t.Error("doctor finds fault with the page's config.txt")
	case fmt.Sprint(found) != fmt.Sprint(testboard.Settings(r.root)):
		r.t.Errorf("leadfoot %s left the board's settings changed", args[0])
	}
}
