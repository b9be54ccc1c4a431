// Package streamport makes a [device.Port] of a stream whose reads wait, such as a socket, a program's output, or a
// serial line on macOS and Windows.
package streamport

import (
	"bytes"
	"fmt"
	"io"
	"sync"
	"time"

	"leadfoot/sampler/meter/internal/device"
)

// mostWaiting is ten seconds of the fastest meter. Beyond it, the stream's own buffers fill.
const mostWaiting = 4 << 20

type port struct {
	io.ReadWriteCloser
	// arrived has a value after each read of the stream.
	arrived chan struct{}

	mu      sync.Mutex
	room    sync.Cond
	waiting bytes.Buffer
	// err is why no more will come.
	err error
}

// New reads the stream until it fails or the port is closed. Closing the stream must end a read that waits. name is
// for errors, and is empty if the stream's own say enough.
func New(stream io.ReadWriteCloser, name string) device.Port {
	p := &port{ReadWriteCloser: stream, arrived: make(chan struct{}, 1)}
	p.room.L = &p.mu
	go func() {
		for piece := make([]byte, 32<<10); ; {
			n, err := stream.Read(piece)
			if err != nil && name != "" {
				err = fmt.Errorf("%s was unplugged or closed: %w", name, err)
			}
			if !p.add(piece[:n], err) {
				return
			}
		}
	}()
	return p
}

// add waits for room, and reports whether more may come.
func (p *port) add(data []byte, err error) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.waiting.Write(data); p.err == nil {
		p.err = err
	}
	select {
	case p.arrived <- struct{}{}:
	default:
	}
	for p.err == nil && p.waiting.Len() > mostWaiting {
		p.room.Wait()
	}
	return p.err == nil
}

func (p *port) Read(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.waiting.Len() == 0 {
		return 0, p.err
	}
	p.room.Signal()
	return p.waiting.Read(b)
}

func (p *port) Wait(timeout time.Duration) {
	for timeUp := time.After(timeout); p.isEmpty(); {
		select {
		case <-p.arrived:
		case <-timeUp:
			return
		}
	}
}

func (p *port) isEmpty() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.waiting.Len() == 0 && p.err == nil
}

func (p *port) Close() error {
	p.add(nil, io.ErrClosedPipe)
	p.room.Signal()
	return p.ReadWriteCloser.Close()
}
