package sampler_test

import (
	"bytes"
	"errors"
	"fmt"
	"log"
	"os"
	"runtime"

	"leadfoot/recording"
	"leadfoot/sampler"
	"leadfoot/sampler/cpu"
	"leadfoot/sampler/gc"
)

// Observers of one target write to one sink, and are stopped alike.
func Example() {
	var stored bytes.Buffer
	w, err := recording.NewWriter(&stored, recording.Header{Source: recording.NoSource})
	if err != nil {
		log.Fatal(err)
	}
	self := sampler.Target{PID: os.Getpid()}
	use, err := cpu.Start(w, self)
	if err != nil {
		log.Fatal(err)
	}
	cycles, err := gc.Open(self, gc.Options{Source: "poll"}, w)
	if err != nil {
		log.Fatal(err)
	}

	runtime.GC()

	for _, observer := range []sampler.Observer{cycles, use} {
		err = errors.Join(err, observer.Stop())
	}
	if err := errors.Join(err, w.Close()); err != nil {
		log.Fatal(err)
	}
	f, err := recording.NewFile(bytes.NewReader(stored.Bytes()), int64(stored.Len()))
	if err != nil {
		log.Fatal(err)
	}
	_, collected, err := recording.Last[recording.Cycle](f)
	fmt.Println(collected, err)
	// Output: true <nil>
}
