package apiclient

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"

	"brine/internal/py/value"
	"brine/internal/salt/bus"
	"brine/internal/salt/client"
)

// Stream is the API's /events, and a bus.Source. It does not reconnect. Events
// have been through JSON, so their strings are valid UTF-8 and their keys text.
type Stream struct {
	stop  context.CancelFunc
	body  io.Closer
	lines *bufio.Scanner
}

// Events opens the stream; ctx bounds only that. The API has begun to listen by
// the time it returns.
func (c *Client) Events(ctx context.Context) (*Stream, error) {
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	stream := &Stream{stop: stop}
	keep := context.AfterFunc(ctx, stop)
	err := c.withToken(ctx, func(token string) error { return stream.open(life, c, token) })
	if !keep() {
		err = fmt.Errorf("%w: %w", client.ErrUnreachable, context.Cause(ctx))
	}
	if err != nil {
		stream.Close()
		return nil, fmt.Errorf("opening the API's event stream: %w", err)
	}
	return stream, nil
}

func (s *Stream) open(life context.Context, c *Client, token string) error {
	response, err := c.send(life, http.MethodGet, "/events", token, nil) //nolint:bodyclose // Close does.
	if err != nil {
		return err
	}
	s.body = response.Body
	if response.StatusCode != http.StatusOK || !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		answer, err := readAnswer(response)
		return cmp.Or(err, answer.unknown())
	}
	s.lines = bufio.NewScanner(response.Body)
	s.lines.Buffer(nil, maxAnswer)
	if !s.lines.Scan() { // The opening "retry:" line.
		return s.lost()
	}
	return nil
}

// Next waits for an event. Its error is bus.ErrUndecodable, or bus.ErrLost, which is final.
func (s *Stream) Next() (bus.Event, error) {
	tag := ""
	for s.lines.Scan() {
		if name, ok := bytes.CutPrefix(s.lines.Bytes(), []byte("tag: ")); ok {
			tag = string(name)
		} else if data, ok := bytes.CutPrefix(s.lines.Bytes(), []byte("data: ")); ok {
			event, err := decodeEvent(tag, data)
			if err != nil && s.lines.Err() != nil {
				break // The stream broke in mid-line.
			}
			return event, err
		}
	}
	return bus.Event{}, s.lost()
}

func decodeEvent(tag string, data []byte) (bus.Event, error) {
	decoded, err := value.ParseJSON(data)
	event, _ := decoded.(*value.Map)
	if err != nil || event.Map("data") == nil {
		return bus.Event{Tag: tag}, fmt.Errorf("%w %.200q: %.100q", bus.ErrUndecodable, tag, data)
	}
	return bus.NewEvent(event.Text("tag"), event.Map("data")), nil
}

func (s *Stream) lost() error {
	return fmt.Errorf("%w: %w", bus.ErrLost, cmp.Or(s.lines.Err(), io.EOF))
}

// Close interrupts Next. It may be called from any goroutine, and again.
func (s *Stream) Close() {
	s.stop()
	if s.body != nil {
		_ = s.body.Close()
	}
}
