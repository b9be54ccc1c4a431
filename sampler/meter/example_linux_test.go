package meter_test

import (
	"fmt"
	"log"
	"os"
	"testing/fstest"

	"leadfoot/recording"
	"leadfoot/sampler/meter"
)

func ExampleInspect() {
	info, err := meter.Inspect("ads1115:bus=1,sensor=acs714,volts=5.1")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s at %#x on %s\n", info.Kind, info.Addr, info.Device)
	// Output: ads1115 at 0x48 on /dev/i2c-1
}

func ExampleOpen() {
	// A folder stands in for the files of a kernel's driver.
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := os.CopyFS(dir, fstest.MapFS{
		"sys/class/hwmon/hwmon0/name":         {Data: []byte("example\n")},
		"sys/class/hwmon/hwmon0/power1_input": {Data: []byte("3200000\n")},
	}); err != nil {
		log.Fatal(err)
	}

	m, err := meter.Open("hwmon:device=example,period=10ms", meter.Options{Root: dir})
	if err != nil {
		log.Fatal(err)
	}
	about, watts := m.Description(), make(chan float64, 1)
	m.Start(recording.SinkFunc(func(e recording.Event) {
		samples, _ := e.(recording.Samples)
		for _, s := range samples {
			select {
			case watts <- about.Watts(s):
			default: // A sink must not keep the meter waiting.
			}
		}
	}))
	fmt.Printf("%.1f W\n", <-watts)
	if err := m.Stop(); err != nil {
		log.Fatal(err)
	}
	// Output: 3.2 W
}
