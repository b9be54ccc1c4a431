// Service is an HTTP server on loopback, and a load for it.
//
//	service serve FILE     listen on a free port, and write its URL to FILE
//	service load FILE N    make N requests to the URL in FILE
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"
	"time"
)

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	if os.Args[1] == "load" {
		load()
		return
	}
	time.Sleep(200 * time.Millisecond) // A start that is no part of the load.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	must(os.WriteFile(os.Args[2], []byte("http://"+listener.Addr().String()), 0o600))
	fmt.Println("listening")
	must(http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		items := map[string][]int{}
		for i := 0; i < 200; i++ {
			items[strconv.Itoa(i)] = make([]int, 40)
		}
		must(json.NewEncoder(w).Encode(items))
	})))
}

func load() {
	if os.Getenv("GOGC") != "" {
		log.Fatal("the load got an arm's GOGC")
	}
	url, err := os.ReadFile(os.Args[2])
	must(err)
	n, err := strconv.Atoi(os.Args[3])
	must(err)
	for i := 0; i < n; i++ {
		answer, err := http.Get(string(url))
		must(err)
		_, err = io.Copy(io.Discard, answer.Body)
		must(err)
		must(answer.Body.Close())
	}
	fmt.Println(n, "requests done")
}
