package sysfs

import (
	"errors"
	"fmt"
	"strings"
)

// FindDevice returns the one folder among dirs that is called want, or whose file
// "name" holds want. An empty want matches every folder. key is the setting with
// which the user chooses, and is named in the errors.
func FindDevice(dirs []Dir, key, want string) (Dir, error) {
	var found []Dir
	var all []string
	for _, dir := range dirs {
		name := dir.Text("name")
		if want == "" || want == name || want == dir.Name() {
			found = append(found, dir)
		}
		all = append(all, fmt.Sprintf("%s=%s (%s)", key, dir.Name(), name))
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(all) == 0:
		return Dir{}, errors.New("the kernel lists no such device; load its driver, or use another kind of meter")
	case len(found) == 0:
		return Dir{}, fmt.Errorf("the kernel lists no %q; it has %s", want, strings.Join(all, ", "))
	}
	return Dir{}, fmt.Errorf("say which one to read: %s", strings.Join(all, ", "))
}
