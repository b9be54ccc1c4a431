package testenv

import (
	"os"
	"os/signal"
	"testing"
)

// Unignore gives the test's children the signals' default actions, even under
// nohup. They inherit a signal that is ignored, but not one that is caught.
func Unignore(tb testing.TB, signals ...os.Signal) {
	tb.Helper()
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, signals...)
	tb.Cleanup(func() { signal.Stop(caught) })
}
