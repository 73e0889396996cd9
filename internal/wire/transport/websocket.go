package transport

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/url"

	"github.com/gobwas/ws"
	"github.com/gobwas/ws/wsutil"
)

// maxHTTPHead bounds the request or the answer that opens a WebSocket.
const maxHTTPHead = 16 << 10

// upgrade opens a WebSocket, and returns the stream of its frames.
func upgrade(socket net.Conn, client bool) (*bufio.Reader, error) {
	stream := bufio.NewReaderSize(socket, tcpBufferSize)
	// The library takes a head of any length, and may read past its end.
	bounded := struct {
		io.Reader
		io.Writer
	}{&httpHead{stream: stream}, socket}
	var err error
	if client {
		_, _, err = ws.Dialer{}.Upgrade(bounded, &url.URL{Scheme: "ws", Host: socket.RemoteAddr().String(), Path: "/ws"})
	} else {
		_, err = ws.Upgrade(bounded)
	}
	return stream, err
}

// httpHead reads a stream up to the first blank line, and no further.
type httpHead struct {
	stream *bufio.Reader
	taken  []byte
}

func (h *httpHead) Read(into []byte) (int, error) {
	switch {
	case bytes.HasSuffix(h.taken, []byte("\r\n\r\n")):
		return 0, io.EOF
	case len(h.taken) >= maxHTTPHead:
		return 0, fmt.Errorf("no WebSocket was opened within %d bytes", maxHTTPHead)
	}
	count, err := h.stream.Read(into[:1])
	h.taken = append(h.taken, into[:count]...)
	return count, err
}

// frameOf masks a client's frame, as the protocol demands.
func frameOf(kind ws.OpCode, payload []byte, client bool) []byte {
	frame := ws.NewFrame(kind, true, payload)
	if client {
		frame = ws.MaskFrame(frame)
	}
	return ws.MustCompileFrame(frame)
}

// readWebSocket returns the next message, or a control frame that stands between two.
func readWebSocket(stream io.Reader, most int) (ws.Header, []byte, error) {
	reader := wsutil.Reader{Source: stream, MaxFrameSize: int64(most)}
	header, err := reader.NextFrame()
	if err != nil {
		return header, nil, err
	}
	payload, err := io.ReadAll(io.LimitReader(&reader, int64(most)+1))
	if len(payload) > most {
		err = fmt.Errorf("a message is over the limit of %d bytes", most)
	}
	return header, payload, err
}

func (c *conn) readBinary() (message, error) {
	for {
		header, payload, err := readWebSocket(c.stream, c.maxMessage)
		switch {
		case err != nil:
			return message{}, err
		case header.OpCode == ws.OpBinary:
			return message{body: payload}, nil
		case header.OpCode == ws.OpClose:
			return message{}, io.EOF
		case header.OpCode == ws.OpPing:
			_ = c.outbox.Send(frameOf(ws.OpPong, payload, c.client)) // The next read reports a failure.
		}
	}
}

// nextOfWebSocket gives the HTTP head first, and then messages and control frames.
func (s *Splitter) nextOfWebSocket() (Piece, error) {
	if !s.upgraded {
		s.upgraded = true
		head, err := io.ReadAll(&httpHead{stream: s.stream})
		if err == nil && len(head) == 0 {
			err = io.EOF
		}
		return Piece{Raw: head}, err
	}
	var raw bytes.Buffer
	header, payload, err := readWebSocket(io.TeeReader(s.stream, &raw), MaxMessage)
	if header.OpCode != ws.OpBinary {
		payload = nil
	}
	return Piece{Raw: raw.Bytes(), Body: payload, message: message{masked: header.Masked}, kind: WebSocket}, err
}
