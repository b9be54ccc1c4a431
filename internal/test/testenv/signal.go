package testenv

import (
	"os"
	"os/signal"
	"sync"
)

var unignoring sync.Mutex

// Unignore gives the tests' children the signals' default actions from now on,
// even under nohup. They inherit a signal that is ignored, but not one that is
// caught and dropped.
func Unignore(signals ...os.Signal) {
	unignoring.Lock()
	defer unignoring.Unlock()
	for _, sig := range signals {
		if signal.Ignored(sig) {
			signal.Notify(make(chan os.Signal, 1), sig)
		}
	}
}
