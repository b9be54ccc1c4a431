package remote

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"leadfoot/harness/internal/remote/corridor"
	"leadfoot/internal/linux/mono"
)

// An exchangeLog gathers the clock exchanges of one run.
type exchangeLog struct {
	mu        sync.Mutex
	exchanges []corridor.Exchange
}

func (g *exchangeLog) add(e corridor.Exchange) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.exchanges = append(g.exchanges, e)
}

func (g *exchangeLog) clear() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.exchanges = nil
}

// fit needs an exchange since the last clear.
func (g *exchangeLog) fit() corridor.Map {
	g.mu.Lock()
	all := slices.Clone(g.exchanges)
	g.mu.Unlock()
	slices.SortFunc(all, func(a, b corridor.Exchange) int { return cmp.Compare(a.Sent, b.Sent) })
	return corridor.Fit(all)
}

// keepAlive sends the heartbeat. Each one wakes the board and so is in the meter's reading.
func (l *Link) keepAlive() {
	for mono.Sleep(l.conn.open, time.Second) {
		go l.exchange() //nolint:errcheck // Whatever uses the link meets the same error.
	}
}

func (l *Link) exchange() error {
	sent := mono.Now()
	a, err := l.ask(question{Op: opClock})
	if err != nil {
		return err
	}
	l.clock.add(corridor.Exchange{Sent: sent, Theirs: a.At, Received: mono.Now()})
	if to := l.listener.Load(); to != nil && a.Progress != nil {
		to.showProgress(*a.Progress, l.meter)
	}
	return nil
}

// compareClocks makes many exchanges in a row. That is done before and after a run, where it costs no energy that
// counts, and keeps both machines and any radio between them awake, so that some exchanges are quick.
func (l *Link) compareClocks() error {
	const least, most, longest = 4, 50, 300 * time.Millisecond
	for n, began := 0, time.Now(); n < least || n < most && time.Since(began) < longest; n++ {
		if err := l.exchange(); err != nil {
			return err
		}
	}
	return nil
}

// beforeRun starts a new map of the clocks, and starts to keep the local meter's readings.
func (l *Link) beforeRun() error {
	if l.clock.clear(); l.meter != nil {
		l.meter.keep()
	}
	return l.compareClocks()
}
