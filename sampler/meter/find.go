package meter

import (
	"fmt"
	"strings"

	"leadfoot/internal/linux/sysfs"
	"leadfoot/sampler/meter/internal/fnirsi"
)

// Found is a meter that is plugged in.
type Found struct {
	// Name is for people. Spec names the meter, with an example for any setting that only the user knows.
	Name, Spec string
	// FeedsBoard is set for a meter that switches the board's power, and so must be read by another machine.
	FeedsBoard bool
}

// Find lists the USB meters that the kernel's tree below root shows. It opens no device, and sends nothing.
func Find(root string) (found []Found) {
	for _, t := range findFNIRSI(root) {
		found = append(found, Found{Name: "FNIRSI " + t.Name, Spec: "fnirsi:dev=" + t.path})
	}
	if len(findPPK2(root)) > 0 {
		found = append(found, Found{Name: "PPK2 (up to 1 A)", Spec: "ppk2:volts=5", FeedsBoard: true})
	}
	for _, node := range sysfs.Root(root).Sub("sys/class/usbmisc").Glob("usbtmc*") {
		found = append(found, Found{Name: "USB instrument that may be a supply", Spec: "scpi:dev=/dev/" + node.Name()})
	}
	return found
}

type tester struct {
	fnirsi.Model
	path string
}

func findFNIRSI(root string) (found []tester) {
	for _, node := range sysfs.Root(root).Sub("sys/class/hidraw").Glob("hidraw*") {
		for _, m := range fnirsi.Models {
			if strings.Contains(node.Text("device/uevent"), fmt.Sprintf("HID_ID=0003:%08X:%08X", m.Vendor, m.Product)) {
				found = append(found, tester{m, "/dev/" + node.Name()})
			}
		}
	}
	return found
}

// findPPK2 returns two ports for each kit, of which one answers.
func findPPK2(root string) (ports []string) {
	for _, node := range sysfs.Root(root).Sub("sys/class/tty").Glob("ttyACM*") {
		if strings.Contains(node.Text("device/uevent"), "PRODUCT=1915/c00a/") {
			ports = append(ports, "/dev/"+node.Name())
		}
	}
	return ports
}
