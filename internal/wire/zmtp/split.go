package zmtp

import (
	"bufio"

	"brine/internal/wire/netconn"
)

// Splitter cuts one direction of a connection, from its first byte, into the
// units that a relay may hold back, drop or damage.
type Splitter struct {
	stream   *bufio.Reader
	greeting int // bytes of it still to come
	budget   budget
}

// NewSplitter reads stream, refusing any message above limit bytes.
func NewSplitter(stream *bufio.Reader, limit int) *Splitter {
	return &Splitter{stream: stream, greeting: greetingSize, budget: budget{limit: limit}}
}

// Next returns the next unit as it was on the wire. For a message, frames are
// parts of raw; for the greeting and commands they are nil. The greeting comes
// in pieces, since libzmq waits for its peer in the middle of it.
func (s *Splitter) Next() (raw []byte, frames [][]byte, err error) {
	if s.greeting > 0 {
		raw = make([]byte, s.greeting)
		n, err := s.stream.Read(raw)
		s.greeting -= n
		return raw[:n], nil, err
	}
	var bounds [][2]int
	for more := true; more; {
		h, err := s.budget.next(s.stream)
		if err != nil {
			return nil, nil, err
		}
		if raw, err = netconn.AppendRead(raw, s.stream, h.size+h.bodySize); err != nil {
			return nil, nil, err
		}
		if !h.command() {
			bounds = append(bounds, [2]int{len(raw) - h.bodySize, len(raw)})
		}
		more = s.budget.frames > 0
	}
	for _, bound := range bounds {
		frames = append(frames, raw[bound[0]:bound[1]])
	}
	return raw, frames, nil
}
