// Fakemeter plays a meter on a pseudo-terminal, for benchmarks and the soak. Its
// argument is "serial", for 1,000 lines a second, "powersensor3", for 20,000 frames,
// or "ppk2", for 100,000 readings. It prints the terminal's path, and runs until
// standard input ends.
package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"runtime"
	"time"

	"golang.org/x/sys/unix"

	"leadfoot/internal/linux/mono"
	"leadfoot/recording"
	"leadfoot/sampler/meter/internal/powersensor"
	"leadfoot/sampler/meter/internal/ppk2"
)

// A device hears what the host wrote, and appends what it has to say.
type device func(said, heard []byte, now recording.Time) []byte

func serial() device {
	began, next := mono.Now(), int64(0)
	return func(said, _ []byte, now recording.Time) []byte {
		for ; next <= now.Sub(began).Milliseconds(); next++ {
			said = fmt.Appendf(said, "%d,5.1,%.3f\r\n", uint32(1000*next), 0.8+0.02*rand.NormFloat64())
		}
		return said
	}
}

func powerSensor() device {
	sim := powersensor.NewSimulator(func(int64, recording.Time) ([8]uint16, bool) {
		return [8]uint16{2: 600 + uint16(rand.IntN(8)), 3: 400 + uint16(rand.IntN(2))}, true
	})
	return func(said, heard []byte, now recording.Time) []byte {
		sim.Received(heard, now)
		return sim.Sent(said, now)
	}
}

func profilerKit() device {
	sim := &ppk2.Simulator{Amps: func(int64, recording.Time) (float64, bool) { return 0.3 + 0.01*rand.Float64(), true }}
	return func(said, heard []byte, now recording.Time) []byte {
		sim.Received(heard, now)
		return sim.Sent(said, now)
	}
}

func main() {
	devices := map[string]func() device{"serial": serial, "powersensor3": powerSensor, "ppk2": profilerKit}
	if len(os.Args) != 2 || devices[os.Args[1]] == nil {
		log.Fatal("usage: fakemeter serial|powersensor3|ppk2")
	}
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK, 0)
	if err != nil {
		log.Fatal(err)
	}
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	raw := &unix.Termios{Cflag: unix.CS8}
	raw.Cc[unix.VMIN] = 1
	err = errors.Join(err, unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0), unix.IoctlSetTermios(fd, unix.TCSETS, raw))
	if err != nil {
		log.Fatal(err)
	}
	go play(fd, devices[os.Args[1]]())
	fmt.Printf("/dev/pts/%d\n", number)
	if _, err := io.Copy(io.Discard, os.Stdin); err != nil {
		log.Fatal(err)
	}
}

func play(fd int, d device) {
	// A real device does not wait for this machine's scheduler.
	runtime.LockOSThread()
	_ = unix.SchedSetAttr(0, &unix.SchedAttr{Policy: unix.SCHED_FIFO, Priority: 2}, 0)
	// A chunk each millisecond, a little off so that it keeps no phase to the device's clock.
	const step = 997 * time.Microsecond
	var backlog []byte
	heard := make([]byte, 64)
	for at := mono.Now(); ; at = at.Add(step) {
		mono.SleepUntil(at)
		n, _ := unix.Read(fd, heard)
		backlog = d(backlog, heard[:max(n, 0)], mono.Now())
		n, _ = unix.Write(fd, backlog)
		backlog = backlog[:copy(backlog, backlog[max(n, 0):])]
	}
}
