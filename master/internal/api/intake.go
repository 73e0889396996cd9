package api

import (
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"time"
)

// bodiesAtOnce is how many bodies of the largest size may be half received.
const bodiesAtOnce = 16

// intake receives bodies. It counts bytes and not callers, so that those who
// stall in mid-request keep nobody out, and still memory has a bound.
type intake struct {
	largest int64
	held    atomic.Int64
}

var errIntakeFull = errors.New("too many large bodies are on their way")

// room is never less than with the default size, or a low limit would let a few stalled callers fill it.
func (i *intake) room() int64 { return bodiesAtOnce * max(i.largest, defaultMaxBody) }

// receive fills x.raw.
func (i *intake) receive(x *exchange) (err error) {
	body := &countedBody{intake: i, from: http.MaxBytesReader(x.writer, x.request.Body, i.largest)}
	defer func() { i.held.Add(-body.count) }()
	x.raw, err = io.ReadAll(body)
	switch _, large := errors.AsType[*http.MaxBytesError](err); {
	case large:
		return failf(http.StatusRequestEntityTooLarge, "The body is above max_request_body_size, %d bytes.", i.largest)
	case errors.Is(err, errIntakeFull):
		return x.overloaded(err.Error())
	case err != nil:
		return badRequest("The body could not be read: %v", err)
	}
	_ = http.NewResponseController(x.writer).SetReadDeadline(time.Time{})
	return nil
}

type countedBody struct {
	intake *intake
	from   io.Reader
	count  int64
}

func (b *countedBody) Read(p []byte) (int, error) {
	n, err := b.from.Read(p)
	b.count += int64(n)
	if b.intake.held.Add(int64(n)) > b.intake.room() {
		return n, errIntakeFull
	}
	return n, err
}
