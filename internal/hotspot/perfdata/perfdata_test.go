package perfdata

import (
	"encoding/binary"
	"testing"
)

// file lays out a number called "a" and a text called "b", as a JVM does.
func file() []byte {
	b := append([]byte(magic+"\x01\x02\x00\x01"), make([]byte, 16)...)
	words := func(all ...uint32) {
		for _, w := range all {
			b = binary.LittleEndian.AppendUint32(b, w)
		}
	}
	words(32, 2)
	words(32, 20, 0, 'J', 24, 'a', 7, 1)
	words(32, 20, 8, 'B', 24, 'b', 'G'|'1'<<8, 0)
	return b
}

func TestCountersAreFoundByName(t *testing.T) {
	b := file()
	table, err := Parse(append(b, make([]byte, 100)...))
	if err != nil || table.Ints["a"].In(b) != 1<<32+7 || string(table.Texts["b"].In(b)) != "G1" ||
		table.Bytes != len(b) {
		t.Errorf("%+v, %v", table, err)
	}
	if table.Ints["absent"].In(b) != 0 || table.Ints["a"].In(b[:60]) != 0 || table.Texts["b"].In(b[:90]) != nil {
		t.Error("a counter outside the file has a value")
	}
}

func TestAnEntryThatIsNotWholeEndsTheList(t *testing.T) {
	b := file()
	clear(b[64:])
	for _, file := range [][]byte{b, file()[:90]} {
		if table, err := Parse(file); err != nil || len(table.Ints) != 1 || len(table.Texts) != 0 {
			t.Errorf("%+v, %v", table, err)
		}
	}
}

func FuzzEveryCounterLiesInTheFile(f *testing.F) {
	for at := range file() {
		f.Add(file()[:at])
		for _, value := range []byte{0, 0x7f, 0xff} {
			b := file()
			b[at] = value
			f.Add(b)
		}
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		table, _ := Parse(b)
		for name, at := range table.Ints {
			if at < headerBytes || int(at)+8 > table.Bytes {
				t.Errorf("%q is at %d of %d bytes", name, at, table.Bytes)
			}
		}
		for name, text := range table.Texts {
			if text.At < headerBytes || text.At+text.Length > table.Bytes {
				t.Errorf("%q is at %+v of %d bytes", name, text, table.Bytes)
			}
		}
		if table.Bytes > len(b) {
			t.Errorf("the counters take %d of %d bytes", table.Bytes, len(b))
		}
	})
}
