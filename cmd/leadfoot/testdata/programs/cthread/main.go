// Cthread has a C library that starts and ends a thread before the Go runtime is
// up. It then takes 10 MB, collects three times and exits at once.
package main

/*
#include <pthread.h>

static void *nothing(void *unused) { return unused; }

__attribute__((constructor)) static void start(void) {
	pthread_t thread;
	pthread_create(&thread, 0, nothing, 0);
	pthread_join(thread, 0);
}
*/
import "C"

import (
	"runtime"
	"runtime/debug"
	"strings"
)

func main() {
	debug.SetGCPercent(-1)
	held := strings.Repeat("x", 10<<20)
	for range [3]int{} {
		runtime.GC()
	}
	runtime.KeepAlive(held)
}
