// App stands for the guides' ./app. It does a fixed amount of work and exits. With IRREGULAR set, it works for
// longer and at irregular times.
//
// Under the name "server" it stands for ./server. It then listens on port 8080, and has traffic of its own too.
package main

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"strings"
	"time"
)

type node struct {
	next *node
	data [7]int
}

// lists is the live heap, of about 4 MB.
var lists [64]*node

func newList() (head *node) {
	for range 1000 {
		head = &node{next: head}
	}
	return head
}

func replaceLists(n int) {
	for i := range n {
		lists[i%len(lists)] = newList()
	}
}

func burst() {
	replaceLists(20)
	time.Sleep(rand.N(30 * time.Millisecond))
}

func main() {
	replaceLists(500)
	if os.Getenv("IRREGULAR") != "" {
		for range 150 {
			burst()
		}
	}
	if filepath.Base(os.Args[0]) != "server" {
		return
	}
	go func() {
		for {
			burst()
		}
	}()
	http.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, newList().data) })
	http.HandleFunc("/gc", setCollector)
	log.Fatal(http.ListenAndServe("127.0.0.1:8080", nil))
}

// setCollector is the service's own control, for --switch.
func setCollector(_ http.ResponseWriter, r *http.Request) {
	debug.SetGCPercent(int(number(r.FormValue("percent"), -1)))
	digits, inMiB := strings.CutSuffix(r.FormValue("limit"), "MiB")
	limit := number(digits, math.MaxInt64)
	if inMiB {
		limit <<= 20
	}
	debug.SetMemoryLimit(limit)
}

func number(text string, off int64) int64 {
	if text == "off" {
		return off
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		log.Fatal(err)
	}
	return n
}
