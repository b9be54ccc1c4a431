package workload

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
)

type shipment struct {
	ID      int               `json:"id"`
	Labels  map[string]string `json:"labels"`
	Parcels []parcel          `json:"parcels"`
}

type parcel struct {
	Code  string   `json:"code"`
	Grams int      `json:"grams"`
	Route []string `json:"route"`
}

// documents keeps 2 MB of JSON. A step decodes a document and encodes it again.
func documents() func(*rand.Rand) error {
	const count, parcels = 400, 64
	texts := make([][]byte, count)
	failures := make([]error, count)
	for i := range texts {
		s := shipment{ID: i, Labels: map[string]string{"depot": fmt.Sprint("D", i%17), "class": "standard"}}
		for p := range parcels {
			s.Parcels = append(s.Parcels, parcel{fmt.Sprintf("P-%04d-%03d", i, p), 50 + i*p%5000,
				[]string{"intake", "sorting", fmt.Sprint("van-", p%9)}})
		}
		texts[i], failures[i] = json.Marshal(s)
	}
	return func(r *rand.Rand) error {
		i := r.IntN(count)
		var s shipment
		if err := errors.Join(failures[i], json.Unmarshal(texts[i], &s)); err != nil {
			return err
		}
		again, err := json.Marshal(s)
		if err == nil && !bytes.Equal(again, texts[i]) {
			err = errors.New("a document changed on its round trip")
		}
		return err
	}
}
