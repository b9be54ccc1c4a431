package recording_test

import (
	"bytes"
	"fmt"
	"log"
	"time"

	"leadfoot/recording"
)

func Example() {
	var stored bytes.Buffer
	meter := &recording.Meter{Scale: recording.Line{Gain: 0.001}, Volts: 5}
	w, err := recording.NewWriter(&stored, recording.Header{Source: recording.Simulated, Meter: meter})
	if err != nil {
		log.Fatal(err)
	}
	w.Write(recording.Samples{
		{End: 1e6, Window: time.Millisecond, Raw: 600}, {End: 2e6, Window: time.Millisecond, Raw: 840},
	})
	if err := w.Close(); err != nil {
		log.Fatal(err)
	}

	f, err := recording.NewFile(bytes.NewReader(stored.Bytes()), int64(stored.Len()))
	if err != nil {
		log.Fatal(err)
	}
	for batch, err := range recording.Events[recording.Samples](f) {
		if err != nil {
			log.Fatal(err)
		}
		for _, s := range batch {
			fmt.Printf("%.1f W (%s)\n", f.Header.Meter.Watts(s), f.Header.Source)
		}
	}
	// Output:
	// 3.0 W (simulated)
	// 4.2 W (simulated)
}
