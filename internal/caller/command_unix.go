//go:build unix

package caller

import (
	"os/exec"
	"syscall"
)

// RunAsCaller has cmd run as the user who called sudo, if someone did.
func RunAsCaller(cmd *exec.Cmd) {
	u := Sudo()
	if u == nil {
		return
	}
	who := &syscall.Credential{Uid: uint32(u.UID), Gid: uint32(u.GID)}
	for _, group := range u.Groups {
		who.Groups = append(who.Groups, uint32(group))
	}
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Credential = who
	if u.Home != "" {
		cmd.Env = append(cmd.Environ(), "HOME="+u.Home, "USER="+u.Name, "LOGNAME="+u.Name)
	}
}
