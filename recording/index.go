package recording

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

// An extent locates a block's payload.
type extent struct {
	offset int64
	size   int
}

// index finds the intact blocks and describes what lies between them.
func index(src io.ReaderAt, size int64) (map[kind][]extent, []Warning, error) {
	blocks := map[kind][]extent{}
	s := scanner{src: src, size: size, in: bufio.NewReaderSize(nil, 64<<10)}
	s.seek(int64(fileHeaderSize))
	good := s.at
	var skipped, firstSkip int64
	for s.at < size {
		start := s.at
		k, length, ok, err := s.block()
		if err != nil {
			return nil, nil, err
		}
		if !ok {
			if err := s.findMagic(start + 1); err != nil {
				return nil, nil, err
			}
			continue
		}
		if start > good && skipped == 0 {
			firstSkip = good
		}
		skipped += start - good
		good = s.at
		blocks[k] = append(blocks[k], extent{start + int64(blockHeaderSize), length})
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
func (s *scanner) block() (k kind, length int, ok bool, err error) {
	var header [blockHeaderSize]byte
	if s.size-s.at < int64(len(header)) {
		return 0, 0, false, nil
	}
	if _, err := io.ReadFull(s.in, header[:]); err != nil {
		return 0, 0, false, err
	}
	k, length, ok = parseBlockHeader(header[:])
	s.at += int64(len(header) + length)
	if !ok || s.at > s.size {
		return 0, 0, false, nil
	}
	s.payload = slices.Grow(s.payload[:0], length)[:length]
	if _, err := io.ReadFull(s.in, s.payload); err != nil {
		return 0, 0, false, err
	}
	return k, length, intact(header[:], s.payload), nil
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
