package doctor

import (
	"slices"

	"leadfoot/internal/goruntime/gcevents"
)

func (e *checker) checkEvents() {
	for _, f := range judgeSources(gcevents.Check()) {
		e.report(f)
	}
}

// judgeSources takes verdicts from the best source down. A verdict's error names
// its own way out.
func judgeSources(verdicts []gcevents.Verdict) []Finding {
	const topic = "events"
	best := slices.IndexFunc(verdicts, func(v gcevents.Verdict) bool { return v.Err == nil })
	var all []Finding
	for i, v := range verdicts {
		f := Finding{Level: OK, Topic: topic, Text: v.Source + " works."}
		switch {
		case i == best:
			f.Text = v.Source + " works, and is what runs will use."
		case v.Err != nil:
			f.Level, f.Text = Note, v.Source+" does not work: "+v.Err.Error()
		}
		all = append(all, f)
	}
	if best >= 0 {
		return append(all, Finding{Level: OK, Topic: topic, Text: "gctrace works."})
	}
	return append(all, Finding{
		Level: Warn, Topic: topic,
		Text: "Only gctrace works. It is good to about 1 ms, and cannot drive a policy or follow --pid.",
		Fix:  "make one of the sources above work.",
	})
}
