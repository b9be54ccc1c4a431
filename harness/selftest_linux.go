package harness

import (
	"context"
	"io"

	"leadfoot/harness/internal/equipment/selftest"
)

// SelfTestOptions says what [SelfTest] tests.
type SelfTestOptions = selftest.Options

// SelfTestFile is where [SelfTest] stores its result by default.
const SelfTestFile = selftest.DefaultFile

// SelfTest measures a known load, and checks the cycles, the meter, the report and a cap
// against it. It writes each finding to w. A fault is an error.
func SelfTest(ctx context.Context, w io.Writer, o SelfTestOptions) error {
	return selftest.Run(ctx, w, o)
}
