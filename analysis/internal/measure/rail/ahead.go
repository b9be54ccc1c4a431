package rail

import (
	"iter"

	"leadfoot/recording"
)

const (
	// aheadSamples makes the handing over of a buffer cheap beside its contents.
	aheadSamples = 8192
	aheadBuffers = 4
)

// readAhead streams a recording's samples, which a second goroutine decodes
// meanwhile: that is about half of the work of a report.
func readAhead(f *recording.File) iter.Seq2[recording.Samples, error] {
	return func(yield func(recording.Samples, error) bool) {
		full, free := make(chan recording.Samples, aheadBuffers), make(chan recording.Samples, aheadBuffers)
		for range aheadBuffers {
			free <- make(recording.Samples, 0, aheadSamples)
		}
		var err error
		go func() {
			defer close(full)
			err = decodeInto(f, free, full)
		}()
		defer func() {
			close(free)
			for range full { // This waits for the goroutine to let go of the file.
			}
		}()
		for samples := range full {
			if !yield(samples, nil) {
				return
			}
			free <- samples[:0]
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

// decodeInto fills buffers until the samples end or free is closed.
func decodeInto(f *recording.File, free <-chan recording.Samples, full chan<- recording.Samples) error {
	buffer, open := <-free
	for batch, err := range recording.Events[recording.Samples](f) {
		if err != nil {
			return err
		}
		for len(batch) > 0 && open {
			n := min(len(batch), cap(buffer)-len(buffer))
			if buffer, batch = append(buffer, batch[:n]...), batch[n:]; len(buffer) == cap(buffer) {
				full <- buffer
				buffer, open = <-free
			}
		}
		if !open {
			return nil
		}
	}
	full <- buffer
	return nil
}
