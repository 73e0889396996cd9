package transport

import (
	"bufio"
	"io"

	"brine/internal/wire/pack"
	"brine/internal/wire/zmtp"
)

// Piece is one unit of a connection's byte stream.
type Piece struct {
	// Raw is the piece as it was on the wire.
	Raw []byte
	// Body is the part of Raw that holds the packed request, reply, publish or
	// subscription. It is nil for ZeroMQ's greeting and commands, which a relay
	// should simply pass on.
	Body []byte
	// Head pairs a reply with its request on TCP, where both have the same one.
	// On ZeroMQ it is empty, and a reply answers the last request.
	Head string

	message message
	kind    Kind
	wrapped bool
}

// WithBody returns the piece's wire bytes with another body in sound framing. On
// TCP only a publish that was packed twice can carry a body that is not msgpack;
// any other such body breaks the stream.
func (p Piece) WithBody(body []byte) []byte {
	if p.wrapped {
		body, _ = pack.Encode(string(body)) // A string always packs.
	}
	p.message.body = body
	return p.message.encode(p.kind)
}

// Wrapped reports whether the piece is a publish that was packed twice.
func (p Piece) Wrapped() bool { return p.wrapped }

// Splitter cuts one direction of a connection into pieces, for a relay.
type Splitter struct {
	stream              *bufio.Reader
	zeromq              *zmtp.Splitter
	kind                Kind
	publishes, upgraded bool
}

// NewSplitter reads source from the connection's first byte. Publishes says that
// source is what a master's publish port sends.
func NewSplitter(kind Kind, source io.Reader, publishes bool) *Splitter {
	s := &Splitter{stream: bufio.NewReaderSize(source, tcpBufferSize), kind: kind, publishes: publishes}
	if kind.IsZeroMQ() {
		s.zeromq = zmtp.NewSplitter(s.stream, MaxMessage)
	}
	return s
}

// Next returns the next piece. It returns io.EOF only between pieces.
func (s *Splitter) Next() (Piece, error) {
	if s.zeromq != nil {
		raw, frames, err := s.zeromq.Next()
		if frames == nil {
			return Piece{Raw: raw}, err
		}
		last := len(frames) - 1
		return Piece{Raw: raw, Body: frames[last], message: message{route: frames[:last]}}, nil
	}
	next := s.nextOfTCP
	if s.kind == WebSocket {
		next = s.nextOfWebSocket
	}
	piece, err := next()
	if inner, ok := pack.RawString(piece.Body); ok && s.publishes {
		piece.Body, piece.wrapped = inner, true
	}
	return piece, err
}

func (s *Splitter) nextOfTCP() (Piece, error) {
	raw, err := pack.ReadRaw(s.stream, MaxMessage)
	if err != nil {
		return Piece{}, err
	}
	m, err := decodeTCP(raw)
	if err != nil {
		return Piece{}, err
	}
	piece := Piece{Raw: raw, Body: m.body, Head: string(m.route[0]), message: m, kind: TCP}
	return piece, nil
}
