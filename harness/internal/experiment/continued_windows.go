package experiment

import "os"

// notifyContinued does nothing, since Windows has no Ctrl-Z.
func notifyContinued(chan<- os.Signal) {}
