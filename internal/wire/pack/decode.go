package pack

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"brine/internal/py/value"
)

// reader knows its place in data, since the library does not buffer a source that can unread a byte.
type reader struct {
	*msgpack.Decoder
	data []byte
	rest bytes.Reader
}

// commonKeys are those of the messages that every job makes. To share them saves half of a decoding's allocations.
var commonKeys = func() map[string]any {
	keys := map[string]any{}
	for key := range strings.FieldsSeq(`enc load version id enc_algo sig_algo cmd success return retcode jid fun fun_args user
		metadata brine payload out ts nonce tok _stamp data tag pretag path saltenv loc dest`) {
		keys[key] = key
	}
	return keys
}()

// Decode checks data and returns its value. Both str and bin become strings.
func Decode(data []byte) (any, error) {
	if err := Validate(data); err != nil {
		return nil, err
	}
	decoder := &reader{Decoder: msgpack.GetDecoder(), data: data}
	defer msgpack.PutDecoder(decoder.Decoder)
	decoder.rest.Reset(data)
	decoder.Reset(&decoder.rest)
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

func decodeValue(decoder *reader) (any, error) {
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

func decodeMap(decoder *reader) (any, error) {
	size, err := decoder.DecodeMapLen()
	if err != nil {
		return nil, err
	}
	m := value.NewMapSized(size)
	for range size {
		key, err := decodeKey(decoder)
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

func decodeKey(decoder *reader) (any, error) {
	// Validate has seen that the key is whole.
	if next := decoder.data[len(decoder.data)-decoder.rest.Len():]; msgpcode.IsFixedString(next[0]) {
		size := 1 + next[0]&msgpcode.FixedStrMask
		if key, common := commonKeys[string(next[1:size])]; common {
			_, err := decoder.rest.Seek(int64(size), io.SeekCurrent)
			return key, err
		}
	}
	return decodeValue(decoder)
}

func decodeList(decoder *reader) (any, error) {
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

func decodeExt(decoder *reader) (any, error) {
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
