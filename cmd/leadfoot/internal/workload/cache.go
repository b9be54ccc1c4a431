package workload

import (
	"bytes"
	"container/list"
	"errors"
	"math/rand/v2"
	"strconv"
	"sync"
)

type entry struct {
	key   string
	value []byte
}

type lru struct {
	mu       sync.Mutex
	capacity int
	index    map[string]*list.Element
	recent   list.List
}

// get returns the value for key, which is the key repeated.
func (c *lru) get(key string) []byte {
	const repeats = 48
	c.mu.Lock()
	defer c.mu.Unlock()
	if e, ok := c.index[key]; ok {
		c.recent.MoveToFront(e)
		return e.Value.(*entry).value
	}
	if c.recent.Len() == c.capacity {
		delete(c.index, c.recent.Remove(c.recent.Back()).(*entry).key)
	}
	fresh := &entry{key, bytes.Repeat([]byte(key), repeats)}
	c.index[key] = c.recent.PushFront(fresh)
	return fresh.value
}

// cache keeps about 20 MB of entries that die in middle age. A step looks up
// keys of which most are not there.
func cache() func(*rand.Rand) error {
	const capacity, lookups = 40_000, 128
	c := &lru{capacity: capacity, index: map[string]*list.Element{}}
	return func(r *rand.Rand) error {
		for range lookups {
			key := "k" + strconv.Itoa(int(r.ExpFloat64()*4*capacity))
			if !bytes.HasPrefix(c.get(key), []byte(key+"k")) {
				return errors.New("the cache returned another key's value")
			}
		}
		return nil
	}
}
