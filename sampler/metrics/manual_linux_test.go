package metrics

import (
	"os"
	"regexp"
	"testing"

	"leadfoot/internal/test/testtarget"
)

func TestTheManualsExamplesMeasureSomething(t *testing.T) {
	manual, err := os.ReadFile("../../docs/mdl.md")
	if err != nil {
		t.Fatal(err)
	}
	var examples []string
	for _, block := range regexp.MustCompile("(?s)```mdl\n(.*?)```").FindAllSubmatch(manual, -1) {
		examples = append(examples, string(block[1]))
	}
	if len(examples) < 3 {
		t.Fatalf("found %d examples", len(examples))
	}
	program := subject(t, testtarget.Options{Stripped: true})
	for _, example := range examples {
		got, _ := play(t, program, "calls", "", Request{Files: file(t, example)})
		for name, value := range got {
			if value <= 0 {
				t.Errorf("%s is %d in:\n%s", name, value, example)
			}
		}
	}
}
