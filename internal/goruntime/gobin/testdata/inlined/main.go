// Inlined prints its own call stack as the runtime sees it: for each return
// address, the frames of the call before it.
package main

import (
	"encoding/json"
	"os"
	"runtime"
)

type frame struct {
	Function string `json:"function"`
	File     string `json:"file"`
	Line     int    `json:"line"`
}

//go:noinline
func report() {
	pcs := make([]uintptr, 3)
	frames := runtime.CallersFrames(pcs[:runtime.Callers(2, pcs)])
	var out struct {
		Offset uintptr
		Frames []frame
	}
	for more := true; more; {
		var f runtime.Frame
		f, more = frames.Next()
		if out.Frames == nil {
			out.Offset = f.PC - f.Entry
		}
		out.Frames = append(out.Frames, frame{f.Function, f.File, f.Line})
	}
	if err := json.NewEncoder(os.Stdout).Encode(out); err != nil {
		panic(err)
	}
}

func inner() { report() }

func outer() { inner() }

func main() { outer() }
