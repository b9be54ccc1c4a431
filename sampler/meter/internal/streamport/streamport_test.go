package streamport

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"testing"
	"time"
)

func TestEveryByteArrivesBeforeTheError(t *testing.T) {
	ours, theirs := net.Pipe()
	p := New(ours, "the meter")
	if n, err := p.Read(make([]byte, 1)); n != 0 || err != nil {
		t.Fatalf("a read with nothing there gave %d, %v", n, err)
	}
	sent := make([]byte, 2*mostWaiting)
	_, _ = rand.NewChaCha8([32]byte{}).Read(sent)
	go func() {
		_, _ = theirs.Write(sent)
		_ = theirs.Close()
	}()
	var got []byte
	var err error
	for piece := make([]byte, 4096); err == nil; {
		var n int
		p.Wait(time.Hour)
		n, err = p.Read(piece)
		got = append(got, piece[:n]...)
	}
	if !bytes.Equal(got, sent) || !errors.Is(err, io.EOF) {
		t.Errorf("got %d of %d bytes, and then %v", len(got), len(sent), err)
	}
	if err := p.Close(); err != nil {
		t.Error(err)
	}
}
