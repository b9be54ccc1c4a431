package remote

import (
	"context"
	"encoding/gob"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"leadfoot/internal/linux/mono"
	"leadfoot/recording"
)

var errSilent = errors.New("the other side stopped answering")

// A conn carries questions and answers in both directions. Any number of questions may be open at once.
type conn struct {
	// open ends with the connection, and its cause says why.
	open context.Context
	end  context.CancelCauseFunc

	sending sync.Mutex
	encoder *gob.Encoder

	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]chan answer
}

// A message is a question, or the answer to the question with its ID.
type message struct {
	ID       uint64
	Question *question
	Answer   *answer
}

func newConn(w io.Writer) *conn {
	c := &conn{encoder: gob.NewEncoder(w), waiting: map[uint64]chan answer{}}
	c.open, c.end = context.WithCancelCause(context.Background())
	return c
}

// receive reads until r ends or has given no byte for longestSilence. It answers each question on a goroutine of
// its own.
func (c *conn) receive(r io.Reader, longestSilence time.Duration, handle func(question) (answer, error)) {
	silence := time.AfterFunc(longestSilence, func() { c.end(errSilent) })
	defer silence.Stop()
	decoder := gob.NewDecoder(notingReader{r, func() { silence.Reset(longestSilence) }})
	for c.open.Err() == nil {
		var m message
		switch err := decoder.Decode(&m); {
		case err != nil:
			c.end(err)
		case m.Question != nil:
			go c.respond(m, mono.Now(), handle)
		case m.Answer != nil:
			c.deliver(m)
		}
	}
}

func (c *conn) respond(m message, arrived recording.Time, handle func(question) (answer, error)) {
	a, err := handle(*m.Question)
	a.At, a.Failure = arrived, newFailure(err)
	c.send(message{ID: m.ID, Answer: &a})
}

func (c *conn) deliver(m message) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if asker := c.waiting[m.ID]; asker != nil {
		delete(c.waiting, m.ID)
		asker <- *m.Answer
	}
}

// send can block for as long as the other side reads nothing.
func (c *conn) send(m message) {
	c.sending.Lock()
	defer c.sending.Unlock()
	if c.open.Err() != nil {
		return // An answer would only tell of work that the end has cut short.
	}
	if err := c.encoder.Encode(m); err != nil {
		c.end(err)
	}
}

// ask waits for the answer. The error is a [*failure] unless the connection has ended.
func (c *conn) ask(q question) (answer, error) {
	answered := make(chan answer, 1)
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.waiting[id] = answered
	c.mu.Unlock()
	go c.send(message{ID: id, Question: &q})
	select {
	case a := <-answered:
		if a.Failure != nil {
			return a, a.Failure
		}
		return a, nil
	case <-c.open.Done():
		return answer{}, context.Cause(c.open)
	}
}

// A notingReader calls heard whenever bytes arrive, so that a long message counts as a sign of life.
type notingReader struct {
	io.Reader
	heard func()
}

func (r notingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if n > 0 {
		r.heard()
	}
	return n, err
}

// pieceBytes is the most data in one question. Others wait behind it, the heartbeat among them.
const pieceBytes = 128 << 10

// A streamWriter sends what is written to it, and waits until the other side has taken each piece.
type streamWriter struct {
	conn *conn
	op   operation
}

func (w streamWriter) Write(p []byte) (written int, err error) {
	for piece := range slices.Chunk(p, pieceBytes) {
		// The piece is still being encoded if the connection ends first.
		if _, err := w.conn.ask(question{Op: w.op, Data: slices.Clone(piece)}); err != nil {
			return written, err
		}
		written += len(piece)
	}
	return written, nil
}
