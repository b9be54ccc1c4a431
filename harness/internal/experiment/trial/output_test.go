package trial

import (
	"fmt"
	"strings"
	"testing"
)

func TestOutputIsBounded(t *testing.T) {
	var o Output
	for i := range 500_000 {
		fmt.Fprintln(&o, "line", i)
	}
	tail := Tail(o.Bytes())
	isEnd := strings.HasPrefix(tail, "line 499980\n") && strings.HasSuffix(tail, "line 499999")
	if len(o.text) > 2*keptBytes || !isEnd {
		t.Errorf("%d bytes are kept, and end in %q", len(o.text), tail)
	}
}
