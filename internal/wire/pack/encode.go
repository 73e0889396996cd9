package pack

import (
	"bytes"
	"fmt"
	"sync"
	"unicode/utf8"

	"github.com/vmihailenco/msgpack/v5"

	"brine/internal/py/value"
)

// Raw is msgpack that is already encoded, and is written as it is.
type Raw []byte

// Encode packs v as Salt does in ZeroMQ envelopes, seals and cache files: every
// string is str, even ciphertext. Besides values it takes Raw, and []byte for bin.
func Encode(v any) ([]byte, error) { return encode(v, false) }

// EncodeWithBin packs v as Python 3 Salt does on the event bus and in TCP
// frames: a string that is not UTF-8 is bin.
func EncodeWithBin(v any) ([]byte, error) { return encode(v, true) }

type writer struct {
	*msgpack.Encoder
	useBin bool
}

// scratch has buffers that are already grown, so that a small message allocates once.
var scratch = sync.Pool{New: func() any { return new(bytes.Buffer) }}

const maxScratch = 16 << 10

func encode(v any, useBin bool) ([]byte, error) {
	out := scratch.Get().(*bytes.Buffer)
	out.Reset()
	encoder := msgpack.GetEncoder()
	defer msgpack.PutEncoder(encoder)
	encoder.Reset(out)
	if err := (writer{encoder, useBin}).write(v, 0); err != nil {
		return nil, err
	}
	if out.Cap() > maxScratch {
		return out.Bytes(), nil
	}
	defer scratch.Put(out)
	return bytes.Clone(out.Bytes()), nil
}

func (w writer) write(v any, depth int) error {
	if depth > value.MaxDepth {
		return fmt.Errorf("cannot pack a value nested deeper than %d", value.MaxDepth)
	}
	switch v := value.From(v).(type) {
	case nil:
		return w.EncodeNil()
	case bool:
		return w.EncodeBool(v)
	case int64:
		return w.EncodeInt(v)
	case uint64:
		return w.EncodeUint(v)
	case float64:
		return w.EncodeFloat64(v)
	case string:
		if w.useBin && !utf8.ValidString(v) {
			return w.EncodeBytes([]byte(v))
		}
		return w.EncodeString(v)
	case []byte:
		return w.writeAfter(w.EncodeBytesLen(len(v)), v)
	case Raw:
		return w.writeAfter(nil, v)
	case value.Ext:
		return w.writeAfter(w.EncodeExtHeader(v.Type, len(v.Data)), []byte(v.Data))
	case []any:
		return w.writeList(v, depth)
	case *value.Map:
		return w.writeMap(v, depth)
	default:
		return fmt.Errorf("cannot pack a %T", v)
	}
}

func (w writer) writeAfter(headerErr error, data []byte) error {
	if headerErr != nil {
		return headerErr
	}
	_, err := w.Writer().Write(data)
	return err
}

func (w writer) writeList(list []any, depth int) error {
	if err := w.EncodeArrayLen(len(list)); err != nil {
		return err
	}
	for _, item := range list {
		if err := w.write(item, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (w writer) writeMap(m *value.Map, depth int) error {
	if err := w.EncodeMapLen(m.Len()); err != nil {
		return err
	}
	for key, item := range m.All() {
		if err := w.write(key, depth+1); err != nil {
			return err
		}
		if err := w.write(item, depth+1); err != nil {
			return err
		}
	}
	return nil
}
