package recording

import (
	"encoding/binary"
	"hash/crc32"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// Format is the version of the file format that this release writes, and the
// newest that it reads.
const Format = 1

const (
	// fileMagic has a high byte and a line ending, so that a transfer in text
	// mode shows at once.
	fileMagic      = "\x89LFR\r\n"
	fileHeaderSize = len(fileMagic) + 2

	// blockMagic lets a reader find the next block after a damaged one.
	blockMagic      = "\xf5\x4c\x46\x42"
	blockHeaderSize = len(blockMagic) + 2 + 4 + 4

	// maxPayload bounds a block before and after compression.
	maxPayload = 64 << 20
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// The options below are constant and valid, so the errors are always nil.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		// Noisy readings have no repeats, and this level would then store them as they are.
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
			zstd.WithWindowSize(1<<17), zstd.WithEncoderCRC(false), zstd.WithLowerEncoderMem(true),
			zstd.WithAllLitEntropyCompression(true))
		return e
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxPayload))
		return d
	})
)

// appendBlock compresses records and frames them.
func appendBlock(b []byte, k kind, records []byte) []byte {
	start := len(b)
	b = append(b, make([]byte, blockHeaderSize)...)
	b = compressor().EncodeAll(records, b)
	header, payload := b[start:start+blockHeaderSize], b[start+blockHeaderSize:]
	copy(header, blockMagic)
	binary.LittleEndian.PutUint16(header[4:], uint16(k))
	binary.LittleEndian.PutUint32(header[6:], uint32(len(payload)))
	binary.LittleEndian.PutUint32(header[10:], checksum(header, payload))
	return b
}

// parseBlockHeader reports false if header cannot start a block.
func parseBlockHeader(header []byte) (k kind, size int, ok bool) {
	length := binary.LittleEndian.Uint32(header[6:])
	if string(header[:len(blockMagic)]) != blockMagic || length > maxPayload {
		return 0, 0, false
	}
	return kind(binary.LittleEndian.Uint16(header[4:])), int(length), true
}

// checksum covers the kind, the length and the payload.
func checksum(header, payload []byte) uint32 {
	return crc32.Update(crc32.Checksum(header[4:10], castagnoli), castagnoli, payload)
}

func intact(header, payload []byte) bool {
	return binary.LittleEndian.Uint32(header[10:]) == checksum(header, payload)
}
