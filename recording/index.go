package recording

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
)

// An extent is a stretch of intact blocks that starts and ends with one of a certain kind. Blocks of
// other kinds can lie between. One extent for many small blocks keeps the index of a long recording small.
type extent struct {
	offset int64
	size   int
	// reach is that of the kind's events in it.
	reach reach
}

// longestExtent bounds an extent of more than one block.
const longestExtent = 64 << 10

// index finds the intact blocks and describes what lies between them.
func index(src io.ReaderAt, size int64) (map[kind][]extent, []Warning, error) {
	blocks := map[kind][]extent{}
	good := int64(fileHeaderSize)
	var skipped, firstSkip, lastSkip int64
	err := eachBlock(src, size, func(k kind, start, end int64) error {
		if start > good {
			firstSkip, lastSkip, skipped = cmp.Or(firstSkip, good), good, skipped+start-good
		}
		good = end
		if n := len(blocks[k]); n > 0 {
			if last := &blocks[k][n-1]; last.offset > lastSkip && end-last.offset <= longestExtent {
				last.size = int(end - last.offset)
				return nil
			}
		}
		blocks[k] = append(blocks[k], extent{start, int(end - start), allTime})
		return nil
	})
	if err != nil {
		return nil, nil, err
	}

	var damage []Warning
	if skipped > 0 {
		damage = append(damage, Warning{codeDamaged, fmt.Sprintf(
			"%d bytes of the recording, the first at byte %d, fail their checksum and were left out; "+
				"if this is a copy, copy it again",
			skipped, firstSkip)})
	}
	if good < size {
		damage = append(damage, Warning{codeCut, fmt.Sprintf(
			"the recording's last %d bytes are cut off or damaged, and it was read up to there; "+
				"if this is a copy, copy it again",
			size-good)})
	}
	return blocks, damage, nil
}

// eachBlock visits the intact blocks in order. It stops at the first error.
func eachBlock(src io.ReaderAt, size int64, visit func(k kind, start, end int64) error) error {
	s := scanner{src: src, size: size, in: bufio.NewReaderSize(nil, 64<<10)}
	for s.seek(int64(fileHeaderSize)); s.at < size; {
		start := s.at
		k, ok, err := s.block()
		if ok {
			err = visit(k, start, s.at)
		} else if err == nil {
			err = s.findMagic(start + 1)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A scanner walks a file's blocks.
type scanner struct {
	src      io.ReaderAt
	in       *bufio.Reader
	at, size int64
	payload  []byte
}

func (s *scanner) seek(at int64) {
	s.at = at
	s.in.Reset(io.NewSectionReader(s.src, at, s.size-at))
}

// block reads one block. If ok is false the scanner's position is undefined.
func (s *scanner) block() (k kind, ok bool, err error) {
	var header [blockHeaderSize]byte
	if s.size-s.at < int64(len(header)) {
		return 0, false, nil
	}
	if _, err := io.ReadFull(s.in, header[:]); err != nil {
		return 0, false, err
	}
	k, length, ok := parseBlockHeader(header[:])
	s.at += int64(len(header) + length)
	if !ok || s.at > s.size {
		return 0, false, nil
	}
	s.payload = slices.Grow(s.payload[:0], length)[:length]
	if _, err := io.ReadFull(s.in, s.payload); err != nil {
		return 0, false, err
	}
	return k, intact(header[:], s.payload), nil
}

// findMagic moves to the first place from the given one on where a block may
// start, or to the end.
func (s *scanner) findMagic(from int64) error {
	for s.seek(from); ; {
		window, err := s.in.Peek(4096)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if i := bytes.Index(window, []byte(blockMagic)); i >= 0 {
			s.seek(s.at + int64(i))
			return nil
		}
		if err != nil {
			s.seek(s.size)
			return nil
		}
		n, err := s.in.Discard(len(window) - len(blockMagic) + 1)
		if err != nil {
			return err
		}
		s.at += int64(n)
	}
}
