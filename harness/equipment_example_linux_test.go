package harness_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"leadfoot/harness"
)

func ExampleCheck() {
	err := harness.Check(harness.Options{Board: "sim:pi4", Command: []string{"./no-such-program"}})
	fmt.Println(errors.Is(err, harness.ErrNotFound))
	// Output: true
}

// What it prints depends on the machine.
func ExampleDoctor() {
	err := harness.Doctor(context.Background(), os.Stdout, harness.DoctorOptions{Meter: "ads1115:bus=1,sensor=acs714,volts=5.1"})
	if err != nil {
		log.Fatal(err)
	}
}

// Without a meter at hand, the readings come from files.
func ExampleCalibrate() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	o := harness.CalibrateOptions{Accuracy: 0.01, File: filepath.Join(dir, "sensor.json")}
	for name, readings := range map[string]string{"0mA.csv": "19990\n20010\n", "500mA.csv": "20740\n20760\n", "1A.csv": "21490\n21510\n"} {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(strings.Repeat(readings, 50)), 0o644); err != nil {
			log.Fatal(err)
		}
		o.Points = append(o.Points, path)
	}
	var printed strings.Builder
	if err := harness.Calibrate(context.Background(), &printed, o); err != nil {
		log.Fatal(err)
	}
	for line := range strings.Lines(printed.String()) {
		if strings.HasPrefix(line, "gain") {
			fmt.Print(line)
		}
	}
	// Output: gain    0.666667 mA for a reading of 1, ± 1.0%
}
