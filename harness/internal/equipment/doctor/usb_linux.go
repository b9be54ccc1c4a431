package doctor

import "leadfoot/sampler/meter"

// listUSBMeters names the meters that are plugged in, without opening any.
func (e *checker) listUSBMeters() {
	for _, found := range meter.Find(e.Root) {
		f := Finding{
			Level: Note, Topic: meterTopic, Text: "A " + found.Name + " is plugged in.",
			Fix: "if it measures this machine, try it with", Type: []string{"leadfoot doctor --meter " + found.Spec},
		}
		if found.FeedsBoard {
			f.Fix = "if it feeds another board, give that board's name and voltage in"
			f.Type = []string{"leadfoot doctor --on BOARD --local-meter " + found.Spec}
		}
		e.report(f)
	}
}
