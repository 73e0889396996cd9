// Package pack reads and writes msgpack as Salt does. Every input is checked
// before the library sees it, because five hostile bytes can make the library
// allocate gigabytes.
package pack

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"

	"brine/internal/py/value"
)

// maxValues bounds what one message can expand to in memory.
const maxValues = 4 << 20

// ErrMalformed marks every refusal of a message's bytes.
var ErrMalformed = errors.New("malformed msgpack")

// scanner finds the end of one value without recursion or decoding.
type scanner struct {
	offset int
	values int
	// open holds, for each of the depth unfinished containers, how many items it still lacks.
	open  [value.MaxDepth]int32
	depth int
}

// advance continues over data, which holds the value from its first byte. It
// returns how many more bytes are needed at the least, or 0 at the value's end.
func (s *scanner) advance(data []byte) (int, error) {
	for s.values == 0 || s.depth > 0 {
		size, items, err := measure(data[s.offset:])
		if err != nil {
			return 0, err
		}
		if missing := s.offset + size - len(data); missing > 0 {
			return missing, nil
		}
		s.offset += size
		if s.values++; s.values+items > maxValues {
			return 0, fmt.Errorf("%w: more than %d values", ErrMalformed, maxValues)
		}
		if items > 0 {
			if s.depth == value.MaxDepth {
				return 0, fmt.Errorf("%w: nested deeper than %d", ErrMalformed, value.MaxDepth)
			}
			s.open[s.depth], s.depth = int32(items), s.depth+1
			continue
		}
		s.finishItem()
	}
	return 0, nil
}

func (s *scanner) finishItem() {
	for ; s.depth > 0; s.depth-- {
		if s.open[s.depth-1]--; s.open[s.depth-1] > 0 {
			return
		}
	}
}

// layout describes the codes from 0xc0 to 0xdf: after the code come lengthBytes
// of length, then fixed bytes, then that length in bytes or in groups of items.
type layout struct{ lengthBytes, fixed, itemsPerUnit int }

var layouts = [32]layout{
	0x04: {1, 0, 0}, 0x05: {2, 0, 0}, 0x06: {4, 0, 0}, // bin
	0x07: {1, 1, 0}, 0x08: {2, 1, 0}, 0x09: {4, 1, 0}, // ext
	0x0a: {0, 4, 0}, 0x0b: {0, 8, 0}, // float
	0x0c: {0, 1, 0}, 0x0d: {0, 2, 0}, 0x0e: {0, 4, 0}, 0x0f: {0, 8, 0}, // uint
	0x10: {0, 1, 0}, 0x11: {0, 2, 0}, 0x12: {0, 4, 0}, 0x13: {0, 8, 0}, // int
	0x14: {0, 2, 0}, 0x15: {0, 3, 0}, 0x16: {0, 5, 0}, 0x17: {0, 9, 0}, 0x18: {0, 17, 0}, // fixext
	0x19: {1, 0, 0}, 0x1a: {2, 0, 0}, 0x1b: {4, 0, 0}, // str
	0x1c: {2, 0, 1}, 0x1d: {4, 0, 1}, // array
	0x1e: {2, 0, 2}, 0x1f: {4, 0, 2}, // map
}

// measure returns the bytes that the item at the start of data takes, not
// counting the items inside it, and how many of those there are. While the
// header is incomplete, the size is that of the header.
func measure(data []byte) (size, items int, err error) {
	if len(data) == 0 {
		return 1, 0, nil
	}
	code := int(data[0])
	switch {
	case code < 0x80 || code >= 0xe0:
		return 1, 0, nil
	case code < 0x90:
		return 1, 2 * (code & 0x0f), nil
	case code < 0xa0:
		return 1, code & 0x0f, nil
	case code < 0xc0:
		return 1 + code&0x1f, 0, nil
	case code == 0xc1:
		return 0, 0, fmt.Errorf("%w: the unused code 0xc1", ErrMalformed)
	}
	shape := layouts[code-0xc0]
	header := 1 + shape.lengthBytes
	if len(data) < header {
		return header, 0, nil
	}
	length := 0
	for _, b := range data[1:header] {
		length = length<<8 | int(b)
	}
	if shape.itemsPerUnit > 0 {
		return header, length * shape.itemsPerUnit, nil
	}
	return header + shape.fixed + length, 0, nil
}

// Validate checks that data is exactly one value within the limits.
func Validate(data []byte) error {
	_, rest, err := cut(data)
	if len(rest) > 0 {
		return fmt.Errorf("%w: %d bytes follow the value", ErrMalformed, len(rest))
	}
	return err
}

// readStep keeps a false length from allocating more than the peer has sent.
const readStep = 1 << 20

// ReadRaw returns the bytes of the next value of a stream that has no length
// prefixes, refusing one above limit. It returns io.EOF only between values.
func ReadRaw(stream *bufio.Reader, limit int) ([]byte, error) {
	var s scanner
	var data []byte
	for {
		missing, err := s.advance(data)
		if err != nil {
			return nil, err
		}
		if missing == 0 {
			return data, nil
		}
		if len(data)+missing > limit {
			return nil, fmt.Errorf("%w: a value above the limit of %d bytes", ErrMalformed, limit)
		}
		have, step := len(data), min(missing, readStep)
		data = slices.Grow(data, step)[:have+step]
		if _, err := io.ReadFull(stream, data[have:]); err != nil {
			if have > 0 && errors.Is(err, io.EOF) {
				err = io.ErrUnexpectedEOF
			}
			return nil, err
		}
	}
}
