package saltyaml

import (
	"bytes"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// ReadText reads a file of at most MaxBytes and decodes it as Text does.
func ReadText(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err != nil {
		return "", err
	}
	return Text(path, data)
}

// Text decodes a file as an editor may have saved it: UTF-8 or UTF-16, with or
// without a byte order mark. Line ends are left as they are.
func Text(name string, data []byte) (string, error) {
	text, err := Source(name, data)
	return strings.TrimPrefix(text, byteOrderMark), err
}

const byteOrderMark = "\ufeff"

// Source is Text for SLS files and templates. It keeps the mark of a UTF-8
// file, because Salt does: the mark hides a "#!" line, and reaches a managed file.
func Source(name string, data []byte) (string, error) {
	if len(data) > MaxBytes {
		return "", tooLarge(name)
	}
	if order, wide := utf16Order(data); wide {
		decoded, err := unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data)
		if err != nil || len(data)%2 != 0 {
			return "", &Error{File: name, Cause: "damaged UTF-16 text; save the file as UTF-8"}
		}
		data = decoded
	}
	text := string(data)
	if utf8.ValidString(text) {
		return text, nil
	}
	number := 1
	for line := range strings.Lines(text) {
		if !utf8.ValidString(line) {
			break
		}
		number++
	}
	return "", &Error{File: name, Line: number, Cause: "not valid UTF-8; save the file as UTF-8"}
}

func utf16Order(data []byte) (unicode.Endianness, bool) {
	switch {
	case len(data) < 2:
		return unicode.BigEndian, false
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}), data[0] != 0 && data[1] == 0:
		return unicode.LittleEndian, true
	}
	return unicode.BigEndian, bytes.HasPrefix(data, []byte{0xfe, 0xff}) || data[0] == 0 && data[1] != 0
}
