package pack

import (
	"bytes"
	"fmt"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"brine/internal/py/value"
)

// Decode checks data and returns its value. Both str and bin become strings.
func Decode(data []byte) (any, error) {
	if err := Validate(data); err != nil {
		return nil, err
	}
	decoder := msgpack.GetDecoder()
	defer msgpack.PutDecoder(decoder)
	decoder.Reset(bytes.NewReader(data))
	v, err := decodeValue(decoder)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	return v, nil
}

// DecodeMap is Decode for a value that has to be a map.
func DecodeMap(data []byte) (*value.Map, error) {
	v, err := Decode(data)
	if err != nil {
		return nil, err
	}
	m, ok := v.(*value.Map)
	if !ok {
		// The error may be logged, so it shows none of the value, which could be a password.
		return nil, fmt.Errorf("%w: expected a map, got a value with the code %#02x", ErrMalformed, data[0])
	}
	return m, nil
}

func decodeValue(decoder *msgpack.Decoder) (any, error) {
	code, err := decoder.PeekCode()
	switch {
	case err != nil:
		return nil, err
	case msgpcode.IsString(code), msgpcode.IsBin(code):
		return decoder.DecodeString()
	case msgpcode.IsFixedMap(code), code == msgpcode.Map16, code == msgpcode.Map32:
		return decodeMap(decoder)
	case msgpcode.IsFixedArray(code), code == msgpcode.Array16, code == msgpcode.Array32:
		return decodeList(decoder)
	case msgpcode.IsExt(code):
		return decodeExt(decoder)
	}
	scalar, err := decoder.DecodeInterfaceLoose()
	return value.From(scalar), err
}

func decodeMap(decoder *msgpack.Decoder) (any, error) {
	size, err := decoder.DecodeMapLen()
	if err != nil {
		return nil, err
	}
	m := value.NewMapSized(size)
	for range size {
		key, err := decodeValue(decoder)
		if err != nil {
			return nil, err
		}
		item, err := decodeValue(decoder)
		if err != nil {
			return nil, err
		}
		m.Set(key, item)
	}
	return m, nil
}

func decodeList(decoder *msgpack.Decoder) (any, error) {
	size, err := decoder.DecodeArrayLen()
	if err != nil {
		return nil, err
	}
	list := make([]any, size)
	for i := range list {
		if list[i], err = decodeValue(decoder); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func decodeExt(decoder *msgpack.Decoder) (any, error) {
	kind, size, err := decoder.DecodeExtHeader()
	if err != nil {
		return nil, err
	}
	data := make([]byte, size)
	if err := decoder.ReadFull(data); err != nil {
		return nil, err
	}
	return value.Ext{Type: kind, Data: string(data)}, nil
}
