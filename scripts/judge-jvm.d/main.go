// Judge-jvm.d is the program behind scripts/judge-jvm, which builds what it needs in the working folder.
// Its judge is the JVM's own log, whose times are on the same clock as a recording's.
package main

import (
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"

	"leadfoot/recording"
)

func main() {
	log.SetFlags(0)
	var failures error
	fmt.Println("| JVM | Collector | Events | Logged | Seen | Missed | Time, logged | Time, recorded | Worst pause | " +
		"Worst start | CPU between pauses |\n|---|---|---|---|---|---|---|---|---|---|---|")
	for _, jdk := range os.Args[1:] {
		for _, collector := range []string{"Serial", "Parallel", "G1", "Z"} {
			for _, events := range []string{"watch", "poll"} {
				failures = errors.Join(failures, judgePauses(jdk, collector, events))
			}
		}
	}
	fmt.Println("\n| JVM | Collector | Events | Pauses over 20 ms | Least capped | Gaps between pauses | " +
		"Capped of their time | Longest in one | Longest while the program ran |\n" +
		"|---|---|---|---|---|---|---|---|---|")
	for _, jdk := range os.Args[1:] {
		for _, collector := range []string{"Serial", "Parallel", "G1"} {
			for _, events := range []string{"watch", "poll"} {
				failures = errors.Join(failures, judgeCap(jdk, collector, events))
			}
		}
	}
	check(failures)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

type span struct{ start, end recording.Time }

func (s span) length() time.Duration { return s.end.Sub(s.start) }

// A run is one JVM as Leadfoot recorded it and as it logged itself.
type run struct {
	*recording.File
	name   string
	logged []span
	// stopped has the safepoints, in which the program stood still. Each pause lies in one.
	stopped []span
}

var pauseLine = regexp.MustCompile(`(?m)^\[(\d+)ns\] GC\(\d+\) (?:\w: )?Pause .* ([\d.]+ms)$`)

func measure(jdk, collector, events string, flags ...string) run {
	output, err := exec.Command("./leadfoot", slices.Concat(
		[]string{"run", "-q", "--force", "-o", "run.lfr", "--meter", "none", "--events", events}, flags,
		[]string{"--", filepath.Join(jdk, "bin/java"), "-XX:+Use" + collector + "GC", "-Xms300m", "-Xmx300m",
			"-Xlog:gc,gc+phases,safepoint:file=gc.log:timenanos:filecount=0",
			"Churn", "1500", "60"})...).CombinedOutput()
	if err != nil {
		log.Fatalf("%v\n%s", err, output)
	}
	var r run
	r.File, err = recording.Open("run.lfr")
	check(err)
	program, _, err := recording.Last[recording.Program](r.File)
	check(err)
	r.name = fmt.Sprintf("%s | %s | %s", program.RuntimeVersion, collector, events)
	text, err := os.ReadFile("gc.log")
	check(err)
	for _, m := range pauseLine.FindAllStringSubmatch(string(text), -1) {
		end, endErr := strconv.ParseInt(m[1], 10, 64)
		length, err := time.ParseDuration(m[2])
		check(errors.Join(endErr, err))
		r.logged = append(r.logged, span{recording.Time(end).Add(-length), recording.Time(end)})
	}
	r.stopped = safepoints(string(text))
	return r
}

var safepointLine = regexp.MustCompile(
	`(?m)^\[(\d+)ns\] Safepoint .*Time since last: (\d+) ns.*?(?:Leaving safepoint: (\d+) ns, )?Total: (\d+) ns`)

// safepoints places them by their lengths and distances. A line's own time can be late, since it is written
// when the program runs again, so only the least late one is used.
func safepoints(text string) (all []span) {
	end, origin := recording.Time(0), recording.Time(math.MaxInt64)
	for _, m := range safepointLine.FindAllStringSubmatch(text, -1) {
		number := func(i int) recording.Time {
			n, _ := strconv.ParseInt(m[i], 10, 64) // Java 17 does not give the time to leave.
			return recording.Time(n)
		}
		start := end + number(2)
		end = start + number(4)
		all, origin = append(all, span{start, end - number(3)}), min(origin, number(1)-end)
	}
	for i, s := range all {
		all[i] = span{origin + s.start, origin + s.end}
	}
	return all
}

func judgePauses(jdk, collector, events string) error {
	r := measure(jdk, collector, events)
	cycles, cyclesErr := recording.All[recording.Cycle](r.File)
	missing, missedErr := recording.All[recording.Missed](r.File)
	stretches, err := recording.All[recording.Concurrent](r.File)
	check(errors.Join(cyclesErr, missedErr, err, r.Close()))
	var missed int
	var logged, seen, concurrent, worst, worstStart time.Duration
	for _, m := range missing {
		missed, seen = missed+int(m.Count), seen+m.Paused
	}
	for _, c := range stretches {
		concurrent += c.CPU
	}
	if len(cycles)+missed != len(r.logged) || len(cycles) == 0 {
		return fmt.Errorf("%s: the JVM logged %d pauses, and Leadfoot counted %d", r.name, len(r.logged),
			len(cycles)+missed)
	}
	for _, p := range r.logged {
		logged += p.length()
	}
	for _, c := range cycles {
		own, length := r.logged[c.Number-1], c.End.Sub(c.Start())
		off := (length - own.length()).Abs()
		seen, worst, worstStart = seen+length, max(worst, off), max(worstStart, c.Start().Sub(own.start).Abs())
		if off > own.length()/20+time.Millisecond {
			err = fmt.Errorf("%s: pause %d took %v, and the JVM logged %v", r.name, c.Number, length, own.length())
		}
	}
	if (seen-logged).Abs() > logged/20 && collector != "Z" {
		err = fmt.Errorf("%s: the pauses took %v in all, and the JVM logged %v", r.name, seen, logged)
	}
	if collector == "Z" && concurrent == 0 {
		err = fmt.Errorf("%s: its threads used no CPU time", r.name)
	}
	ms := func(d time.Duration) float64 { return 1e3 * d.Seconds() }
	fmt.Printf("| %s | %d | %d | %d | %.1f ms | %.1f ms | %.2f ms | %.2f ms | %.0f ms |\n", r.name, len(r.logged),
		len(cycles), missed, ms(logged), ms(seen), ms(worst), ms(worstStart), ms(concurrent))
	return err
}

// boardOfFiles makes a cpufreq of plain files. The governor's process is the real one, and no clock follows it.
func boardOfFiles() (root string) {
	const dir = "root/sys/devices/system/cpu/cpufreq/policy0"
	check(os.MkdirAll(dir, 0o755))
	for name, value := range map[string]string{
		"related_cpus": "0 1", "affected_cpus": "0 1", "scaling_available_frequencies": "600000 900000 1500000",
		"scaling_available_governors": "performance", "scaling_governor": "performance",
		"scaling_min_freq": "600000", "scaling_max_freq": "1500000", "scaling_cur_freq": "1500000",
	} {
		check(os.WriteFile(filepath.Join(dir, name), []byte(value+"\n"), 0o644))
	}
	return "root"
}

func judgeCap(jdk, collector, events string) error {
	// A cap may outlast a pause by as much as it may come late in the shortest that is judged.
	const long, leastCapped, mostBetween = 20 * time.Millisecond, 0.9, 2 * time.Millisecond
	r := measure(jdk, collector, events, "--root", boardOfFiles(), "--policy", "cap:900MHz")
	limits, err := recording.All[recording.Limit](r.File)
	check(errors.Join(err, r.Close()))
	capped := func(s span) (sum time.Duration) {
		for i, l := range limits {
			until := s.end
			if i+1 < len(limits) {
				until = min(until, limits[i+1].Written)
			}
			if l.MaxKHz != 0 {
				sum += max(0, until.Sub(max(s.start, l.Written)))
			}
		}
		return sum
	}
	var count int
	var between, cappedBetween, longest, longestRunning time.Duration
	least := 1.0
	for i, p := range r.logged {
		if p.length() > long {
			count, least = count+1, min(least, capped(p).Seconds()/p.length().Seconds())
		}
		if i > 0 {
			gap := span{r.logged[i-1].end, p.start}
			between, cappedBetween = between+gap.length(), cappedBetween+capped(gap)
			// The program can stand still for milliseconds after the logged end of a pause.
			running := capped(gap)
			for _, s := range r.stopped {
				running -= capped(span{max(s.start, gap.start), min(s.end, gap.end)})
			}
			longest, longestRunning = max(longest, capped(gap)), max(longestRunning, running)
		}
	}
	share := cappedBetween.Seconds() / between.Seconds()
	fmt.Printf("| %s | %d | %.1f%% | %d | %.1f%% | %.2f ms | %.2f ms |\n", r.name, count, 100*least,
		len(r.logged)-1, 100*share, 1e3*longest.Seconds(), 1e3*longestRunning.Seconds())
	if count == 0 || least < leastCapped || longestRunning > mostBetween {
		return fmt.Errorf("%s: the cap does not follow the pauses closely enough", r.name)
	}
	return nil
}
