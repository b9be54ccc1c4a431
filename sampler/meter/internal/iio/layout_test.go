package iio

import "testing"

func TestValues(t *testing.T) {
	for text, want := range map[string]int64{"le:s12/16>>4": -2031, "be:u12/16>>4": 0x1f8, "be:s16/16>>0": 0x1f81,
		"le:u10/16": 0x11f, "le:s8/8>>0": 31} {
		e, err := parseElement(text)
		if got := e.value([]byte{0x1f, 0x81}); err != nil || got != want {
			t.Errorf("%s: %d, %v; want %d", text, got, err, want)
		}
	}
}

func TestArrange(t *testing.T) {
	stamp, wide, narrow := &element{index: 9, size: 8}, &element{index: 3, size: 4}, &element{index: 0, size: 2}
	if size := arrange([]*element{stamp, wide, narrow}); size != 16 || narrow.offset != 0 || wide.offset != 4 ||
		stamp.offset != 8 {
		t.Errorf("%d bytes: %+v %+v %+v", size, narrow, wide, stamp)
	}
}

func FuzzElement(f *testing.F) {
	for _, text := range []string{"le:s12/16>>4", "be:u64/64>>0", "le:s16/16X3>>0", "le:s0/8", "le:u1/8>>7",
		"le:s20/16"} {
		f.Add(text, []byte("\xff\xff\xff\xff\xff\xff\xff\x7f"))
	}
	f.Fuzz(func(t *testing.T, text string, scan []byte) {
		e, err := parseElement(text)
		if err != nil || len(scan) < e.size {
			return
		}
		if value := e.value(scan); value > e.top() || value < -e.top()-1 {
			t.Fatalf("%s: %d is beyond %d", text, value, e.top())
		}
	})
}
