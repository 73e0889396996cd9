// Package bus speaks Salt's event bus, at both ends. Listeners read one socket
// and get every event, with no filter and no replay; events are fired into another.
package bus

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"brine/internal/py/value"
	"brine/internal/wire/pack"
)

const (
	tagEnd      = "\n\n"
	stampLayout = "2006-01-02T15:04:05.000000-07:00"
	// maxFrame bounds an event before it is trimmed.
	maxFrame = 128 << 20
)

var (
	// ErrUndecodable means that one event could not be read. Later ones can be.
	ErrUndecodable = errors.New("undecodable event")
	// ErrLost means that the stream of events has ended, so some may be missed.
	ErrLost = errors.New("lost the event bus")
)

// Event is one message of the bus.
type Event struct {
	Tag  string
	Data *value.Map
	// Trimmed says that Data holds Salt's mark for a value dropped from a large event.
	Trimmed bool
}

// Source is a stream of events: a Listener, or the event stream of salt-api.
type Source interface {
	// Next waits for an event. Its error is ErrUndecodable, with the event's tag
	// if that is known, or ErrLost, which is final.
	Next() (Event, error)
	// Close interrupts Next. It may be called from any goroutine, and again.
	Close()
}

// NewEvent makes an event of received data, noting whether it was trimmed.
func NewEvent(tag string, data *value.Map) Event {
	return Event{Tag: tag, Data: data, Trimmed: hasTrimMark(data)}
}

// Packed is an event whose data has not been decoded.
type Packed struct {
	Tag  string
	Data []byte
}

// Decode decodes the data, or fails with ErrUndecodable.
func (p Packed) Decode() (Event, error) {
	data, err := pack.DecodeMap(p.Data)
	if err != nil {
		return Event{Tag: p.Tag}, fmt.Errorf("%w %.200q: %w", ErrUndecodable, p.Tag, err)
	}
	return NewEvent(p.Tag, data), nil
}

// stamp packs data with the time of sending, and leaves data as it was.
func stamp(tag string, data *value.Map) (Packed, error) {
	if tag == "" || strings.Contains(tag+"\n", tagEnd) {
		return Packed{}, fmt.Errorf("the event tag %.200q is empty, holds an empty line or ends in a newline", tag)
	}
	stamped := value.NewMapSized(data.Len()+1).Update(data).Set("_stamp", time.Now().UTC().Format(stampLayout))
	packed, err := pack.EncodeWithBin(stamped)
	if err != nil {
		return Packed{}, fmt.Errorf("event %.200q: %w", tag, err)
	}
	return Packed{Tag: tag, Data: packed}, nil
}

// frame returns the event as it goes on the wire. Python 2 reads bin as well.
func (p Packed) frame() []byte {
	body := slices.Concat([]byte(p.Tag), []byte(tagEnd), p.Data)
	frame, _ := pack.Encode(value.NewMap("head", value.NewMap(), "body", body)) // These types always pack.
	return frame
}

func unframe(frame []byte) (Packed, error) {
	field, err := pack.RawField(frame, "body")
	if err != nil {
		return Packed{}, fmt.Errorf("%w: %w", ErrUndecodable, err)
	}
	body, _ := pack.RawString(field)
	tag, data, found := bytes.Cut(body, []byte(tagEnd))
	if !found {
		return Packed{}, fmt.Errorf("%w: no tag in a body of %d bytes", ErrUndecodable, len(field))
	}
	return Packed{Tag: string(tag), Data: data}, nil
}
