// Package underway tells a check that would disturb a measurement that one is being made.
// Whatever measures calls [Mark], and a check calls [Any] before it steps the clock or loads the cores.
//
// A mark is a read lock on the kernel's cpufreq folder. So every user can make one, it never has
// to wait, and it ends with its process. A machine without that folder has no marks.
package underway
