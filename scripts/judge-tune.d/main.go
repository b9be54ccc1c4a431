// Command judge-tune.d is the first server of scripts/judge-tune. It keeps a catalogue of about 50 MiB. For each
// request it copies a page of that, lowers the prices, and answers with the cheapest product.
package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
)

type product struct {
	Name   string
	Tags   []string
	Prices map[string]float64
}

func main() {
	const products, pageSize = 130_000, 600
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
		byPrice := func(a, b *product) int { return cmp.Compare(a.Prices["EUR"], b.Prices["EUR"]) }
		_ = json.NewEncoder(w).Encode(slices.MinFunc(page, byPrice)) // The client may have gone.
	})
	log.Fatal(http.ListenAndServe(os.Args[1], nil))
}
