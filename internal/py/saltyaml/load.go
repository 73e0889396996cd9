// Package saltyaml reads and writes YAML as Salt does: YAML 1.1 by PyYAML's
// rules, with Salt's changes to them. The syntax is yaml.v3's work; what the
// scalars mean, merging and the limits are decided here.
package saltyaml

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"gopkg.in/yaml.v3"

	"brine/internal/py/value"
)

// Limits on one document. Its depth is limited by value.MaxDepth.
const (
	// MaxBytes bounds the text.
	MaxBytes = 16 << 20
	// MaxValues bounds the values in it, with aliases expanded.
	MaxValues = 1_000_000
)

// Error is a fault in a document. Line is 0 when it concerns the whole.
type Error struct {
	File  string
	Line  int
	Cause string
}

func (e *Error) Error() string {
	switch {
	case e.File != "" && e.Line > 0:
		return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Cause)
	case e.File != "":
		return e.File + ": " + e.Cause
	case e.Line > 0:
		return fmt.Sprintf("line %d: %s", e.Line, e.Cause)
	}
	return e.Cause
}

// LoadFile reads the one document in a file. An empty one gives nil.
func LoadFile(path string) (any, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Load reads one document in any encoding that Text takes. The name, which may
// be empty, is for errors, all of which are *Error.
func Load(name string, data []byte) (any, error) {
	text, err := Text(name, data)
	if err != nil {
		return nil, err
	}
	return Parse(name, text)
}

// Parse is Load for text that is already UTF-8. The result shares nothing with
// itself: each alias is a copy. An integer beyond 64 bits stays exact as a
// string, which is also how Salt sends it.
func Parse(name, text string) (any, error) {
	root, fault := parseTree(text)
	var v any
	if fault == nil && root != nil {
		v, fault = new(builder).build(root, 0)
	}
	if fault != nil {
		fault.File = name
		return nil, fault
	}
	return v, nil
}

// ParseJSON reads a JSON document within the same limits.
func ParseJSON(text string) (any, error) {
	if fault := checkSize(text); fault != nil {
		return nil, fault
	}
	return value.ParseJSON([]byte(strings.TrimPrefix(text, byteOrderMark)))
}

func parseTree(text string) (*yaml.Node, *Error) {
	if fault := checkSize(text); fault != nil {
		return nil, fault
	}
	text, disguised := disguise(text)
	documents, err := decode(text)
	switch {
	case err != nil:
		return nil, syntaxError(text, err)
	case len(documents) == 0:
		return nil, nil
	case len(documents) > 1:
		return nil, &Error{Line: documents[1].Line, Cause: "expected a single document, but found another; remove this '---'"}
	}
	root := documents[0].Content[0]
	if fault := reconcile(root, disguised, false); fault != nil {
		return nil, fault
	}
	return root, nil
}

// decode reads up to two documents, which is one too many.
func decode(text string) ([]*yaml.Node, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var documents []*yaml.Node
	for range 2 {
		document := new(yaml.Node)
		if err := decoder.Decode(document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		documents = append(documents, document)
	}
	return documents, nil
}

// checkSize refuses before parsing, because the tree costs a hundred times the
// text. Every value but the first needs one of the marks counted here.
func checkSize(text string) *Error {
	if len(text) > MaxBytes {
		return tooLarge("")
	}
	if len(text) <= MaxValues {
		return nil
	}
	marks := 0
	for _, mark := range []string{",", ":", "[", "{", "?", "- ", "-\n", "-\r", "-\t"} {
		marks += strings.Count(text, mark)
	}
	if marks > MaxValues {
		return &Error{Cause: fmt.Sprintf("more than %d values; split the document", MaxValues)}
	}
	return nil
}

func tooLarge(name string) *Error {
	return &Error{File: name, Cause: fmt.Sprintf("larger than the limit of %d MiB; split the file", MaxBytes>>20)}
}
