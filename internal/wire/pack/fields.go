package pack

import "fmt"

// RawField returns the still encoded value under name in the map that data
// holds, as a part of data. It lets a frame be unwrapped without decoding and
// re-encoding what it carries.
func RawField(data []byte, name string) (Raw, error) {
	offset, items, err := measure(data)
	if err != nil {
		return nil, err
	}
	if offset > len(data) || (data[0]&0xf0 != 0x80 && data[0] != 0xde && data[0] != 0xdf) {
		return nil, fmt.Errorf("%w: expected a map with the field %q", ErrMalformed, name)
	}
	rest := data[offset:]
	for range items / 2 {
		var key, item []byte
		if key, rest, err = cut(rest); err != nil {
			return nil, err
		}
		if item, rest, err = cut(rest); err != nil {
			return nil, err
		}
		if text, ok := RawString(key); ok && string(text) == name {
			return item, nil
		}
	}
	return nil, fmt.Errorf("%w: the field %q is missing", ErrMalformed, name)
}

// RawString returns the bytes inside data, if data is exactly one str or bin.
func RawString(data []byte) ([]byte, bool) {
	if size, _, err := measure(data); err != nil || size != len(data) {
		return nil, false
	}
	switch code := data[0]; {
	case code&0xe0 == 0xa0:
		return data[1:], true
	case code >= 0xc4 && code <= 0xc6, code >= 0xd9 && code <= 0xdb:
		return data[1+layouts[code-0xc0].lengthBytes:], true
	}
	return nil, false
}

// cut splits data after its first value.
func cut(data []byte) (first, rest []byte, err error) {
	var s scanner
	missing, err := s.advance(data)
	if err != nil {
		return nil, nil, err
	}
	if missing > 0 {
		return nil, nil, fmt.Errorf("%w: cut short after %d bytes", ErrMalformed, len(data))
	}
	return data[:s.offset], data[s.offset:], nil
}
