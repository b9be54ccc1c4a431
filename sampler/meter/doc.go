// Package meter reads power. [Open] starts a real meter that is named by a spec,
// such as "ads1115:bus=1,sensor=acs714,volts=5.1", and [Simulate] runs the same
// driver against a simulated sensor in virtual time. A real meter that fails
// gives an error, or gaps and a warning; it never turns into a simulated one.
//
// docs/meters.md lists the kinds of meter and their settings. To add a kind, write its
// driver in a folder of internal, as a device.Device, and list it in config.go. One that needs
// Linux is also listed in system_other.go.
package meter

const defaultRail = "board input"
