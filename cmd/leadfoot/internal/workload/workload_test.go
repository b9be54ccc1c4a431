package workload

import (
	"strings"
	"testing"
)

func TestWorkloadsDoTheStepsAskedAndPassTheirOwnChecks(t *testing.T) {
	for _, w := range All {
		if steps, err := w.Run(Size{Steps: 40}); steps != 40 || err != nil {
			t.Errorf("%s: %d steps, %v", w.Name, steps, err)
		}
	}
}

func TestFindListsTheChoices(t *testing.T) {
	if _, err := Find("xml"); err == nil || !strings.Contains(err.Error(), "ordered, shuffled, json, cache") {
		t.Errorf("got %v", err)
	}
}
