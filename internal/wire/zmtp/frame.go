package zmtp

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"brine/internal/wire/netconn"
)

const (
	flagMore    = 1
	flagLong    = 2
	flagCommand = 4

	greetingSize   = 64
	minorVersionAt = 11
	longHeaderSize = 9

	maxFrames      = 16
	maxCommandSize = 4 << 10
)

// ErrProtocol marks a peer that does not speak ZMTP or exceeds a limit.
var ErrProtocol = errors.New("ZMTP protocol violation")

// Encode returns a message as it goes on the wire.
func Encode(frames ...[]byte) []byte {
	size := 0
	for _, frame := range frames {
		size += longHeaderSize + len(frame)
	}
	out := make([]byte, 0, size)
	for i, frame := range frames {
		flags := byte(flagMore)
		if i == len(frames)-1 {
			flags = 0
		}
		out = appendFrame(out, flags, frame)
	}
	return out
}

// EncodeLeading returns a frame that the result of Encode completes to a message.
func EncodeLeading(frame []byte) []byte { return appendFrame(nil, flagMore, frame) }

func encodeCommand(name string, data []byte) []byte {
	body := append(append([]byte{byte(len(name))}, name...), data...)
	return appendFrame(nil, flagCommand, body)
}

func appendFrame(out []byte, flags byte, body []byte) []byte {
	if len(body) > math.MaxUint8 {
		out = binary.BigEndian.AppendUint64(append(out, flags|flagLong), uint64(len(body)))
	} else {
		out = append(out, flags, byte(len(body)))
	}
	return append(out, body...)
}

// header is the start of a frame.
type header struct {
	flags    byte
	size     int // of the header itself
	bodySize int
}

func (h header) command() bool { return h.flags&flagCommand != 0 }
func (h header) more() bool    { return h.flags&flagMore != 0 }

// peekHeader returns the next header without consuming it. Its body is at most limit.
func peekHeader(stream *bufio.Reader, limit int) (header, error) {
	if _, err := stream.Peek(1); err != nil {
		return header{}, err
	}
	data, err := stream.Peek(2)
	if err != nil {
		return header{}, netconn.Unexpected(err)
	}
	h, bodySize := header{flags: data[0], size: 2}, uint64(data[1])
	if h.flags&^(flagMore|flagLong|flagCommand) != 0 || (h.command() && h.more()) {
		return header{}, fmt.Errorf("%w: frame flags %#x", ErrProtocol, h.flags)
	}
	if h.flags&flagLong != 0 {
		if data, err = stream.Peek(longHeaderSize); err != nil {
			return header{}, netconn.Unexpected(err)
		}
		h.size, bodySize = longHeaderSize, binary.BigEndian.Uint64(data[1:])
	}
	if h.command() {
		limit = maxCommandSize
	}
	if bodySize > uint64(limit) {
		return header{}, fmt.Errorf("%w: a frame of %d bytes, where %d are allowed", ErrProtocol, bodySize, limit)
	}
	h.bodySize = int(bodySize)
	return h, nil
}

// budget bounds the frames and bytes of one message after another.
type budget struct{ limit, frames, bytes int }

// next returns the next header, unconsumed, if the current message has room for it.
func (b *budget) next(stream *bufio.Reader) (header, error) {
	h, err := peekHeader(stream, b.limit-b.bytes)
	switch {
	case err != nil && b.frames > 0:
		return h, netconn.Unexpected(err)
	case err != nil || h.command():
		return h, err
	case !h.more():
		b.frames, b.bytes = 0, 0
	case b.frames+1 >= maxFrames:
		return h, fmt.Errorf("%w: a message of over %d frames", ErrProtocol, maxFrames)
	default:
		b.frames++
		b.bytes += h.bodySize
	}
	return h, nil
}
