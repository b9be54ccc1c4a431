package doctor

import (
	"time"

	"leadfoot/recording"
)

// RestFor returns how long a machine must rest before the pulses that test a meter.
func RestFor(about recording.Meter) time.Duration {
	return min(max(time.Second, 2*fewestSamples*about.Period), 15*time.Second)
}

// JudgeMeter returns the findings on a meter that another machine has read, while this one rested and then played
// the pulses. The readings are on the clock of the pulses.
func JudgeMeter(about recording.Meter, readings []recording.Event, pulses []recording.Pulse) []Finding {
	t := &meterTest{about: about, pulses: pulses}
	if len(pulses) > 0 {
		t.restEnd = pulses[0].Start.Add(leastLag)
	}
	for _, e := range readings {
		t.Write(e)
	}
	return t.findings()
}
