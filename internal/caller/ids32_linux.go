//go:build arm || 386

package caller

import "golang.org/x/sys/unix"

// Here the calls without "32" in their names take IDs of 16 bits.
const sysSetresuid, sysSetresgid = unix.SYS_SETRESUID32, unix.SYS_SETRESGID32
