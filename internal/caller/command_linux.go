package caller

import (
	"os/exec"
	"syscall"
)

// RunAsCaller makes a command that has not started run as the user who called sudo, if someone did.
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
	if cmd.SysProcAttr.Credential = who; u.Home != "" {
		cmd.Env = append(cmd.Environ(), "HOME="+u.Home, "USER="+u.Name, "LOGNAME="+u.Name)
	}
}
