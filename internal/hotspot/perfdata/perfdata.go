// Package perfdata reads the file of counters that a HotSpot JVM keeps, hsperfdata_USER/PID.
// Call [Parse] once to find where each counter lies, and [Int] or [Text] on each later copy of the file.
//
// The JVM writes the file while it is read, and its owner can write anything into it. So no offset is
// trusted, and a value that lies outside the bytes is zero.
package perfdata

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
)

// MaxBytes is the most that -XX:PerfDataMemorySize allows.
const MaxBytes = 2 << 20

// The offsets in the file's header.
const (
	byteOrderAt  = 4
	versionAt    = 5
	firstEntryAt = 24
	entryCountAt = 28
	headerBytes  = 32
)

// The offsets in an entry. The offsets that it holds count from its own start.
const (
	nameOffsetAt   = 4
	vectorLengthAt = 8
	typeAt         = 12
	dataOffsetAt   = 16
	entryBytes     = 20
)

const (
	magic        = "\xca\xfe\xc0\xc0"
	littleEndian = 1
	majorVersion = 2
)

// An Int is the offset of a 64-bit counter. Zero stands for a counter that the file lacks.
type Int int

// Created is when the JVM last added a counter, in nanoseconds since it started.
const Created Int = 16

// In returns the counter's value in a copy of the file.
func (at Int) In(file []byte) int64 {
	if at <= 0 || int(at) > len(file)-8 {
		return 0
	}
	return int64(binary.LittleEndian.Uint64(file[at:]))
}

// A Text is the place of a counter that holds a string.
type Text struct{ At, Length int }

// In returns the string in a copy of the file, without allocating.
func (t Text) In(file []byte) []byte {
	if t.At < 0 || t.Length < 0 || t.At > len(file)-t.Length {
		return nil
	}
	text, _, _ := bytes.Cut(file[t.At:t.At+t.Length], []byte{0})
	return text
}

// A Table has the place of each counter, by name.
type Table struct {
	Ints  map[string]Int
	Texts map[string]Text
	// Bytes is how much of the file they take.
	Bytes int
}

// Parse lists the counters. It stops at an entry that is not whole, since the JVM counts
// an entry before it has written it.
func Parse(file []byte) (Table, error) {
	switch {
	case len(file) < headerBytes || string(file[:len(magic)]) != magic:
		return Table{}, errors.New("it does not start as a file of counters does")
	case file[byteOrderAt] != littleEndian || file[versionAt] != majorVersion:
		return Table{}, fmt.Errorf("it has version %d and byte order %d, and Leadfoot reads only version 2 and "+
			"order 1", file[versionAt], file[byteOrderAt])
	}
	t := Table{Ints: map[string]Int{}, Texts: map[string]Text{}, Bytes: headerBytes}
	at := number(file, firstEntryAt)
	for range number(file, entryCountAt) {
		if at < headerBytes || at > len(file)-entryBytes {
			break
		}
		length := number(file, at)
		if length < entryBytes || length > len(file)-at {
			break
		}
		t.add(file[at:at+length], at)
		at += length
		t.Bytes = at
	}
	return t, nil
}

func number(b []byte, at int) int { return int(int32(binary.LittleEndian.Uint32(b[at:]))) }

func (t *Table) add(entry []byte, at int) {
	nameAt, dataAt, count := number(entry, nameOffsetAt), number(entry, dataOffsetAt), number(entry, vectorLengthAt)
	if nameAt < entryBytes || dataAt <= nameAt || dataAt > len(entry) {
		return
	}
	name := string(Text{nameAt, dataAt - nameAt}.In(entry))
	switch room := len(entry) - dataAt; {
	case entry[typeAt] == 'J' && count == 0 && room >= 8:
		t.Ints[name] = Int(at + dataAt)
	case entry[typeAt] == 'B' && count > 0 && room >= count:
		t.Texts[name] = Text{at + dataAt, count}
	}
}
