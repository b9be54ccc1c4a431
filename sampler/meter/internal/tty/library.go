// Package tty opens a serial line for reading in batches.
//
// go.bug.st/serial is not used on Linux: its descriptor is not close-on-exec, so
// the measured program would inherit the meter, and each of its reads costs a select.
package tty

import (
	"errors"
	"fmt"
	"strings"

	"go.bug.st/serial"

	"leadfoot/sampler/meter/internal/device"
	"leadfoot/sampler/meter/internal/streamport"
)

// openByLibrary is Open for macOS and Windows. It builds on Linux too, where it can be tested.
func openByLibrary(path string, baud int) (device.Port, error) {
	line, err := serial.Open(path, &serial.Mode{BaudRate: baud})
	if fault, ok := errors.AsType[*serial.PortError](err); ok && fault.Code() == serial.PortBusy {
		return nil, fmt.Errorf("another program is reading %s; close it first", path)
	}
	if err != nil {
		hint := "no serial device is plugged in"
		if found, _ := serial.GetPortsList(); len(found) > 0 { // The hint is all that an error costs.
			hint = "set dev to one of " + strings.Join(found, ", ")
		}
		return nil, fmt.Errorf("%s: %w; %s", path, err, hint)
	}
	if err := line.ResetInputBuffer(); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), line.Close())
	}
	return streamport.New(line, path), nil
}
