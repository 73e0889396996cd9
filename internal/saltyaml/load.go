// Package saltyaml reads and writes YAML as Salt does: YAML 1.1 by PyYAML's
// rules, with Salt's changes to them. The syntax is yaml.v3's work; what the
// scalars mean, merging and the limits are decided here.
package saltyaml

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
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

func parseTree(text string) (*yaml.Node, *Error) {
	if fault := checkSize(text); fault != nil {
		return nil, fault
	}
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var document, second yaml.Node
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, nil
	} else if err != nil {
		return nil, syntaxError(err)
	}
	if err := decoder.Decode(&second); err == nil {
		return nil, &Error{Line: second.Line, Cause: "expected a single document, but found another; remove this '---'"}
	} else if !errors.Is(err, io.EOF) {
		return nil, syntaxError(err)
	}
	return document.Content[0], nil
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

var (
	syntaxMessage = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)$`)
	// yaml.v3 counts lines from 0 in these messages, and from 1 in the others.
	parserMessage = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or|<document start>)`)
)

func syntaxError(err error) *Error {
	parts := syntaxMessage.FindStringSubmatch(err.Error())
	if parts == nil {
		return &Error{Cause: err.Error()}
	}
	line, _ := strconv.Atoi(parts[1])
	cause := parts[2]
	if parserMessage.MatchString(cause) {
		line++
	}
	if strings.Contains(cause, "cannot start any token") {
		cause += "; indent with spaces, not tabs, and quote text that starts with %, @ or `"
	}
	return &Error{Line: line, Cause: cause}
}
