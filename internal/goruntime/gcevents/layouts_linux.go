package gcevents

import (
	"sync"

	"leadfoot/internal/goruntime/gcstate"
	"leadfoot/internal/goruntime/gobin"
)

// layouts spares decoding a program again. A build starts its compiler hundreds of times.
var layouts sync.Map

func layoutOf(file *gobin.File) (gcstate.Layout, error) {
	key := file.Identity()
	if known, ok := layouts.Load(key); ok {
		return known.(gcstate.Layout), nil
	}
	layout, err := gcstate.Decode(file)
	if err == nil {
		layouts.Store(key, layout)
	}
	return layout, err
}
