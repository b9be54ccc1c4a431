package tty

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestTheLibrarysLineCarriesBytesBothWays(t *testing.T) {
	meter, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	number, err := unix.IoctlGetInt(int(meter.Fd()), unix.TIOCGPTN)
	if err != nil || unix.IoctlSetPointerInt(int(meter.Fd()), unix.TIOCSPTLCK, 0) != nil {
		t.Fatal("no pseudo-terminal: ", err)
	}
	port, err := openByLibrary(fmt.Sprint("/dev/pts/", number), 115200)
	if err != nil {
		t.Fatal(err)
	}
	const sent = "1,5\r\n\x00\x03\xff"
	heard := make([]byte, len(sent))
	if _, err := io.WriteString(port, sent); err != nil {
		t.Fatal(err)
	}
	if _, err := io.ReadFull(meter, heard); err != nil || string(heard) != sent {
		t.Errorf("the meter heard %q, %v", heard, err)
	}
	fmt.Fprint(meter, sent)
	port.Wait(time.Minute)
	if _, err := io.ReadFull(port, heard); err != nil || string(heard) != sent {
		t.Errorf("the meter said %q, %v", heard, err)
	}
	_ = meter.Close()
	port.Wait(time.Minute)
	if _, err := port.Read(heard); err == nil || !strings.Contains(err.Error(), "unplugged") {
		t.Errorf("after unplugging: %v", err)
	}
	if err := port.Close(); err != nil {
		t.Error(err)
	}
}
