package boards_test

import (
	"fmt"
	"log"
	"os"
	"testing/fstest"

	"leadfoot/boards"
)

func ExampleLookup() {
	board, err := boards.Lookup("db845c")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(board.Describe().Model)
	for _, d := range board.Describe().Domains {
		fmt.Println(d.CPUs, "up to", d.StepsKHz[len(d.StepsKHz)-1], "kHz")
	}
	// Output:
	// DragonBoard 845c
	// [0 1 2 3] up to 1766400 kHz
	// [4 5 6 7] up to 2803200 kHz
}

func ExampleDetect() {
	// A folder stands in for the machine. On a board, the root is "".
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if err := os.CopyFS(dir, fstest.MapFS{
		"proc/device-tree/compatible":          {Data: []byte("raspberrypi,4-model-b\x00brcm,bcm2711\x00")},
		"sys/class/thermal/thermal_zone0/temp": {Data: []byte("48500\n")},
	}); err != nil {
		log.Fatal(err)
	}

	board, err := boards.Detect(dir)
	if err != nil {
		log.Fatal(err)
	}
	sensors := board.Sensors(dir)
	defer func() { _ = sensors.Close() }()
	fmt.Println(board.Describe().Name, "is at", *sensors.Read().TemperatureC, "°C")
	// Output: pi4 is at 48.5 °C
}
