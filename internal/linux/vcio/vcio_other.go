//go:build !linux

package vcio

import (
	"errors"
	"os"
	"unsafe"
)

func exchange(*os.File, unsafe.Pointer) error { return errors.ErrUnsupported }
