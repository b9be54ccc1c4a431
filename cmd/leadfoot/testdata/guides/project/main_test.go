package main

import (
	"runtime"
	"testing"
	"time"
)

func TestCollects(*testing.T) {
	for range 5 {
		runtime.GC()
		time.Sleep(20 * time.Millisecond)
	}
}
