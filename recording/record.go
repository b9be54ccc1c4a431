package recording

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
)

// A block's payload is a run of records of one kind. A record is a line of
// JSON, which lets a later release add fields, unless its type comes in such
// numbers that it implements these two interfaces.
type (
	packer interface {
		appendRecord([]byte) []byte
	}
	unpacker interface {
		// readRecord may reuse the receiver's storage.
		readRecord(*decoder)
	}
)

func appendRecord(b []byte, e Event) ([]byte, error) {
	if p, ok := e.(packer); ok {
		return p.appendRecord(b), nil
	}
	line, err := json.Marshal(e)
	if err != nil {
		return b, err
	}
	return append(append(b, line...), '\n'), nil
}

// readRecord decodes the next record into e.
func readRecord[E Event, P interface {
	*E
	Event
}](d *decoder, e P) error {
	if u, packed := Event(e).(unpacker); packed {
		u.readRecord(d)
		return d.err
	}
	var line []byte
	line, d.rest, _ = bytes.Cut(d.rest, []byte{'\n'})
	var none E
	*e = none
	if quick, ok := Event(e).(quickEvent); ok {
		if d.line.rest = line; d.line.object(quick) && len(d.line.rest) == 0 {
			return nil
		}
		*e = none
	}
	err := json.Unmarshal(line, e)
	mask(e)
	return err
}

var errRecord = errors.New("a record ends early")

// A decoder reads packed records. After an error it returns zeros.
type decoder struct {
	rest []byte
	err  error
	line quickReader
}

func (d *decoder) uvarint() uint64 {
	if len(d.rest) > 0 && d.rest[0] < 0x80 {
		x := d.rest[0]
		d.rest = d.rest[1:]
		return uint64(x)
	}
	x, n := binary.Uvarint(d.rest)
	if n <= 0 {
		d.rest, d.err = nil, errRecord
		return 0
	}
	d.rest = d.rest[n:]
	return x
}

func (d *decoder) varint() int64 { return unzigzag(d.uvarint()) }

func unzigzag(x uint64) int64 { return int64(x>>1) ^ -int64(x&1) }

// count reads the length of a list whose elements take at least a byte each,
// which keeps a false length from exhausting memory.
func (d *decoder) count() int {
	n := d.uvarint()
	if n > uint64(len(d.rest)) {
		d.rest, d.err = nil, errRecord
		return 0
	}
	return int(n)
}
