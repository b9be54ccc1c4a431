package pmic

import (
	"fmt"

	"leadfoot/internal/linux/sysfs"
	"leadfoot/internal/linux/vcio"
)

// OpenMailbox opens the firmware's device under root.
func OpenMailbox(root string) (Firmware, error) {
	mailbox, err := vcio.Open(sysfs.Root(root))
	if err != nil {
		return nil, fmt.Errorf("the PMIC needs a Raspberry Pi 5 and its firmware's mailbox: %w; "+
			"--meter none runs without energy", err)
	}
	return mailbox, nil
}
