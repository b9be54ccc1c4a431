// Package rig holds the tests that run on a real arm64 kernel under QEMU, with
// real cpufreq, uprobes and watchpoints, and emulated chips on /dev/i2c-1.
// They have the build tag "rig", and scripts/rig runs them. docs/testing.md
// describes the guest and how to add a test.
package rig
