package record

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"

	"brine/internal/exit"
	"brine/internal/py/value"
	"brine/internal/salt/bus"
)

const maxSavedEvent = 128 << 20

var errEndOfFile = errors.New("the file ends")

// saved is a bus.Source of what salt-run state.event printed, with or without pretty=True.
type saved struct {
	file  *os.File
	lines *bufio.Scanner
}

func openSaved(path string) (bus.Source, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, exit.Badf("--events: %w", err)
	}
	lines := bufio.NewScanner(file)
	lines.Buffer(nil, maxSavedEvent)
	return &saved{file, lines}, nil
}

func (s *saved) Close() { _ = s.file.Close() }

// Next passes over lines that belong to no event, such as Salt's warnings.
func (s *saved) Next() (bus.Event, error) {
	var tag string
	var text []byte
	for s.lines.Scan() {
		line := bytes.TrimRight(bytes.TrimPrefix(s.lines.Bytes(), []byte("\ufeff")), " \r")
		name, rest, _ := bytes.Cut(line, []byte("\t"))
		switch {
		case text != nil:
			if text = append(text, line...); string(line) == "}" || len(text) > maxSavedEvent {
				return decodeSaved(tag, text)
			}
		case string(rest) == "{":
			tag, text = string(name), []byte("{")
		case bytes.HasPrefix(rest, []byte("{")):
			return decodeSaved(string(name), rest)
		}
	}
	if text != nil {
		return bus.Event{}, bus.ErrUndecodable
	}
	return bus.Event{}, fmt.Errorf("%w: %w", bus.ErrLost, cmp.Or(s.lines.Err(), errEndOfFile))
}

func decodeSaved(tag string, text []byte) (bus.Event, error) {
	decoded, err := value.ParseJSON(text)
	data, isMap := decoded.(*value.Map)
	if err != nil || !isMap {
		return bus.Event{}, bus.ErrUndecodable
	}
	return bus.NewEvent(tag, data), nil
}
