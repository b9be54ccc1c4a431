//go:build !arm && !386

package caller

import "golang.org/x/sys/unix"

const sysSetresuid, sysSetresgid = unix.SYS_SETRESUID, unix.SYS_SETRESGID
