package history

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	fastjson "github.com/segmentio/encoding/json"
)

// maxLine leaves room for a header that lists the ids of the largest fleet.
const maxLine = 64 << 20

// Reader streams a history.
type Reader struct {
	Header Header

	lines *bufio.Scanner
	line  int
}

// NewReader reads the header from in.
func NewReader(in io.Reader) (*Reader, error) {
	r := &Reader{lines: bufio.NewScanner(in), line: 1}
	r.lines.Buffer(make([]byte, 256<<10), maxLine)
	r.lines.Split(wholeLines)
	if !r.lines.Scan() {
		return nil, errors.Join(errors.New("the history has no header"), r.lines.Err())
	}
	if err := json.Unmarshal(r.lines.Bytes(), &r.Header); err != nil {
		return nil, fmt.Errorf("history line 1 is not a header: %w", err)
	}
	if r.Header.Format < 1 || r.Header.Format > Format {
		return nil, fmt.Errorf("the history has format %d, and this release of brine reads formats 1 to %d", r.Header.Format, Format)
	}
	return r, nil
}

// Each passes every record to visit, in the order written. A last line that a
// crash cut short is left out; such a history lacks its Ended record. Damage
// anywhere else is an error.
func (r *Reader) Each(visit func(Record)) error {
	var record Record
	for r.lines.Scan() {
		r.line++
		record = Record{}
		// Decoding is most of the cost of judging, and the standard library takes several times as long.
		if err := fastjson.Unmarshal(r.lines.Bytes(), &record); err != nil {
			return fmt.Errorf("history line %d is damaged: %w", r.line, err)
		}
		if record.Kind == "" || (record.Kind == Sampled && record.Usage == nil) {
			return fmt.Errorf("history line %d is not a record", r.line)
		}
		visit(record)
	}
	if err := r.lines.Err(); err != nil {
		return fmt.Errorf("reading the history after line %d: %w", r.line, err)
	}
	return nil
}

// wholeLines yields only lines that have their newline.
func wholeLines(data []byte, _ bool) (int, []byte, error) {
	if end := bytes.IndexByte(data, '\n'); end >= 0 {
		return end + 1, data[:end], nil
	}
	return 0, nil, nil
}
