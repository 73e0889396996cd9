package zmtp

import "encoding/binary"

// lender is a connection in memory, whose data can be used where it lies. Every
// minion of a fleet gets every publish, and copying them cost more than all else.
type lender interface {
	Peek() ([]byte, error)
	Discard(n int)
	Await(unwanted func(piece []byte) bool)
}

// PassOver may wait for the next message, dropping those that come whole and that unwanted picks. It calls that
// on another goroutine, which it must not hold up. On a socket it does nothing, so Receive may still return such a message.
func (c *Conn) PassOver(unwanted func(frames [][]byte) bool) {
	if source, lends := c.guard.Conn.(lender); lends && !c.guard.buffered() {
		source.Await(func(piece []byte) bool {
			frames, size := wholeMessage(piece)
			return size == len(piece) && size <= c.guard.budget.limit && unwanted(frames)
		})
	}
}

// borrow returns the next message if it is a plain one that has come in one piece.
// Otherwise it consumes nothing, and leaves the rest, errors included, to the library.
func (g *guard) borrow() [][]byte {
	source, lends := g.Conn.(lender)
	if !lends || g.buffered() {
		return nil
	}
	piece, _ := source.Peek()
	frames, size := wholeMessage(piece)
	if frames == nil || size > g.budget.limit {
		return nil
	}
	source.Discard(size)
	return frames
}

func (g *guard) buffered() bool { return g.passing > 0 || g.spooled != nil || g.stream.Buffered() > 0 }

// wholeMessage returns the frames and the length of the message that data starts with, or nil.
func wholeMessage(data []byte) (frames [][]byte, size int) {
	for len(frames) < maxFrames-1 && len(data)-size >= 2 {
		rest := data[size:]
		flags, start, length := rest[0], 2, uint64(rest[1])
		if flags&flagLong != 0 {
			if len(rest) < longHeaderSize {
				break
			}
			start, length = longHeaderSize, binary.BigEndian.Uint64(rest[1:])
		}
		if flags&^(flagMore|flagLong) != 0 || length > uint64(len(rest)-start) {
			break
		}
		end := start + int(length)
		if frames, size = append(frames, rest[start:end:end]), size+end; flags&flagMore == 0 {
			return frames, size
		}
	}
	return nil, 0
}
