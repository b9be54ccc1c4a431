// Command judge-tune.d is the first server of scripts/judge-tune. For each request it copies a page of its catalogue,
// lowers the prices, and answers with the cheapest offer. It keeps some offers in a cache, which it empties when that
// is full. So its live heap swings up to about 45 MiB. Without the cache, its live heap is steady.
package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
)

type product struct {
	Name   string
	Tags   []string
	Prices map[string]float64
}

func main() {
	const pageSize, kept = 600, 200
	var products, cacheSize int
	flag.IntVar(&products, "products", 20_000, "the size of the catalogue")
	flag.IntVar(&cacheSize, "cache", 100_000, "the most offers in the cache")
	flag.Parse()
	var cache []*product
	var cacheLock sync.Mutex
	catalogue := make([]*product, products)
	for i := range catalogue {
		catalogue[i] = &product{
			Name: fmt.Sprint("product number ", i), Tags: []string{fmt.Sprint("shelf ", i%997), fmt.Sprint("lot ", i)},
			Prices: map[string]float64{"EUR": float64(i % 100), "USD": float64(i % 110)},
		}
	}
	http.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		first := rand.IntN(products - pageSize)
		var page []*product
		for _, p := range catalogue[first : first+pageSize] {
			offer := &product{p.Name, slices.Clone(p.Tags), maps.Clone(p.Prices)}
			offer.Prices["EUR"] *= 0.9
			page = append(page, offer)
		}
		cacheLock.Lock()
		if cache = append(cache, page[:kept]...); len(cache) >= cacheSize {
			cache = nil
		}
		cacheLock.Unlock()
		draft := bytes.NewBuffer(make([]byte, 0, 256<<10))
		byPrice := func(a, b *product) int { return cmp.Compare(a.Prices["EUR"], b.Prices["EUR"]) }
		if err := json.NewEncoder(draft).Encode(slices.MinFunc(page, byPrice)); err == nil {
			_, _ = draft.WriteTo(w) // The client may have gone.
		}
	})
	log.Fatal(http.ListenAndServe(flag.Arg(0), nil))
}
