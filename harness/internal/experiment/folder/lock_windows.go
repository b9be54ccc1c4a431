package folder

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// lock returns nil if another process holds the folder. Windows cannot lock a folder, so this opens a file in it that
// nobody else may open, and that disappears when the process ends.
func lock(dir *os.File, shared bool) (unlock func()) {
	name, err := windows.UTF16PtrFromString(filepath.Join(dir.Name(), "lock.tmp"))
	if err != nil || shared {
		return func() {}
	}
	file, err := windows.CreateFile(name, windows.GENERIC_WRITE, 0, nil, windows.OPEN_ALWAYS,
		windows.FILE_FLAG_DELETE_ON_CLOSE, 0)
	switch {
	case errors.Is(err, windows.ERROR_SHARING_VIOLATION):
		return nil
	case err != nil: // Writing the plan meets it too.
		return func() {}
	}
	return func() { _ = windows.CloseHandle(file) } // Nothing was written.
}
