// Programs holds the made-up programs that scripts/judge-cost measures. All keep an index of
// orders, and do the same work on it.
//
//	programs batch THREADS N    handle N orders
//	programs serve FILE         handle orders over HTTP on loopback, and write the URL to FILE
//	programs load FILE RATE N   send N requests, RATE a second, to the URL in FILE
package main

import (
	"crypto/sha256"
	"fmt"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"time"
)

type order struct {
	customer string
	lines    []*line
	digest   [sha256.Size]byte
}

type line struct {
	item  string
	count int
}

// An index holds the latest orders, so its size is steady once it is full.
type index []*order

const indexSize = 20_000

func (x index) handle(random *rand.Rand, orders int) {
	for range orders {
		o := &order{customer: "customer " + strconv.Itoa(random.IntN(1e6))}
		text := []byte(o.customer)
		for range 1 + random.IntN(8) {
			l := &line{"item " + strconv.Itoa(random.IntN(1e4)), random.IntN(10)}
			o.lines, text = append(o.lines, l), fmt.Appendf(text, ", %d of %s", l.count, l.item)
		}
		o.digest = sha256.Sum256(text)
		x[random.IntN(len(x))] = o
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func number(arg int) int {
	n, err := strconv.Atoi(os.Args[arg])
	must(err)
	return n
}

func main() {
	switch os.Args[1] {
	case "batch":
		batch(number(2), number(3))
	case "serve":
		serve(os.Args[2])
	case "load":
		url, err := os.ReadFile(os.Args[2])
		must(err)
		load(string(url), number(3), number(4))
	}
}

func batch(threads, orders int) {
	var workers sync.WaitGroup
	for id := range uint64(threads) {
		workers.Go(func() { make(index, indexSize/threads).handle(rand.New(rand.NewPCG(1, id)), orders/threads) })
	}
	workers.Wait()
}

func serve(file string) {
	const ordersPerRequest = 700
	var lock sync.Mutex
	orders, random := make(index, indexSize), rand.New(rand.NewPCG(1, 0))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	must(os.WriteFile(file, []byte("http://"+listener.Addr().String()), 0o600))
	fmt.Println("listening")
	server := http.Server{ReadHeaderTimeout: time.Minute}
	server.Handler = http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		lock.Lock()
		defer lock.Unlock()
		orders.handle(random, ordersPerRequest)
	})
	log.Fatal(server.Serve(listener))
}

// load keeps to its times however slow the answers are.
func load(url string, rate, n int) {
	var requests sync.WaitGroup
	start := time.Now()
	for i := range n {
		requests.Go(func() {
			answer, err := http.Get(url)
			must(err)
			must(answer.Body.Close())
		})
		time.Sleep(time.Until(start.Add(time.Duration(i+1) * time.Second / time.Duration(rate))))
	}
	requests.Wait()
}
