package scpi

import (
	"fmt"
	"io"
	"net"
	"time"

	"leadfoot/sampler/meter/internal/device"
	"leadfoot/sampler/meter/internal/streamport"
)

// DialTCP connects to HOST or HOST:PORT.
func DialTCP(address string) (device.Port, error) {
	if _, _, err := net.SplitHostPort(address); err != nil {
		address = net.JoinHostPort(address, "5025")
	}
	conn, err := net.DialTimeout("tcp", address, 2*time.Second)
	if err != nil {
		return nil, fmt.Errorf("%w; check host, and give the supply's port, as in host=192.168.1.20:5555", err)
	}
	return streamport.New(conn, address), nil
}

// OverUSBTMC makes a port of a file of the kernel's usbtmc driver. Reading that file asks the instrument for an
// answer, and is an error if it has none, so it is read once after each query.
func OverUSBTMC(file io.ReadWriteCloser, name string) device.Port {
	return streamport.New(&usbtmc{file: file, queries: make(chan string, 1)}, name)
}

type usbtmc struct {
	file    io.ReadWriteCloser
	queries chan string
}

func (u *usbtmc) Write(query []byte) (int, error) {
	u.queries <- string(query)
	return len(query), nil
}

func (u *usbtmc) Read(b []byte) (int, error) {
	query, open := <-u.queries
	if !open {
		return 0, io.ErrClosedPipe
	}
	if _, err := io.WriteString(u.file, query); err != nil {
		return 0, err
	}
	// A message has an end of its own, so some instruments leave out the newline.
	n, err := u.file.Read(b[:len(b)-1])
	b[n] = '\n'
	return n + 1, err
}

func (u *usbtmc) Close() error {
	close(u.queries)
	return u.file.Close()
}
