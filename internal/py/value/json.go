package value

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
)

// MaxDepth bounds the nesting of any decoded value.
const MaxDepth = 200

// MarshalJSON writes m with its keys in order.
func (m *Map) MarshalJSON() ([]byte, error) { return ToJSON(m) }

// ToJSON encodes v compactly, keeping key order and the point in whole floats.
func ToJSON(v any) ([]byte, error) {
	var out bytes.Buffer
	err := writeJSON(&out, v)
	return out.Bytes(), err
}

func writeJSON(out *bytes.Buffer, v any) error {
	switch v := From(v).(type) {
	case []any:
		out.WriteByte('[')
		for i, item := range v {
			if i > 0 {
				out.WriteByte(',')
			}
			if err := writeJSON(out, item); err != nil {
				return err
			}
		}
		return out.WriteByte(']')
	case *Map:
		return writeJSONMap(out, v)
	case Ext:
		return writeJSON(out, v.Data)
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return writeJSON(out, reprFloat(v))
		}
		out.WriteString(reprFloat(v))
		return nil
	default:
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(v); err != nil {
			return err
		}
		out.Truncate(out.Len() - len("\n"))
		return nil
	}
}

func writeJSONMap(out *bytes.Buffer, m *Map) error {
	out.WriteByte('{')
	for i := range m.Len() {
		if i > 0 {
			out.WriteByte(',')
		}
		if err := writeJSON(out, jsonKey(m.entries[i].key)); err != nil {
			return err
		}
		out.WriteByte(':')
		if err := writeJSON(out, m.entries[i].value); err != nil {
			return err
		}
	}
	return out.WriteByte('}')
}

func jsonKey(key any) string {
	switch key := key.(type) {
	case nil:
		return "null"
	case bool:
		return strconv.FormatBool(key)
	}
	return Str(key)
}

// ParseJSON decodes exactly one JSON value, keeping key order. An integer too
// large for 64 bits, such as a jid, stays exact as a string.
func ParseJSON(data []byte) (any, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	v, err := readJSON(decoder, 0)
	if err != nil {
		return nil, fmt.Errorf("invalid JSON: %w", err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("invalid JSON: text follows the value")
	}
	return v, nil
}

func readJSON(decoder *json.Decoder, depth int) (any, error) {
	if depth > MaxDepth {
		return nil, fmt.Errorf("nested deeper than %d", MaxDepth)
	}
	token, err := decoder.Token()
	if err != nil {
		return nil, err
	}
	switch token := token.(type) {
	case json.Number:
		return jsonNumber(token)
	case json.Delim:
		items := []any{}
		for decoder.More() {
			item, err := readJSON(decoder, depth+1)
			if err != nil {
				return nil, err
			}
			items = append(items, item)
		}
		if _, err := decoder.Token(); err != nil {
			return nil, err
		}
		if token == '{' {
			return NewMap(items...), nil
		}
		return items, nil
	}
	return token, nil
}

func jsonNumber(number json.Number) (any, error) {
	if bytes.ContainsAny([]byte(number), ".eE") {
		return number.Float64()
	}
	if n, err := number.Int64(); err == nil {
		return n, nil
	}
	if n, err := strconv.ParseUint(number.String(), 10, 64); err == nil {
		return n, nil
	}
	return number.String(), nil
}
