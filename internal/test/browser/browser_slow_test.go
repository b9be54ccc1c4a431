//go:build slow

package browser

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// errorLog collects the failures that a Tab reports.
type errorLog struct {
	testing.TB
	messages chan string
}

//nolint:forbidigo // The signature is that of testing.TB.
func (l errorLog) Errorf(format string, args ...any) { l.messages <- fmt.Sprintf(format, args...) }

func TestSlowMisbehavingPageFailsTheTest(t *testing.T) {
	log := errorLog{t, make(chan string, 100)}
	Open(log, []byte(`<img src="absent.png"><script>console.log(1); throw new Error("broken")</script>`), 400)
	seen := ""
	for _, want := range []string{"asked for", "console.log", "broken", "logged"} {
		for !strings.Contains(seen, want) {
			select {
			case message := <-log.messages:
				seen += message + "\n"
			case <-time.After(time.Minute):
				t.Fatalf("no failure says %q:\n%s", want, seen)
			}
		}
	}
}
