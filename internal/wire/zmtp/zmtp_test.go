package zmtp

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"brine/internal/wire/sendqueue"
)

const testLimit = 1 << 20

// opening is what libzmq sends first, for a peer of the given type and minor version.
func opening(role Role, minor byte) []byte {
	greeting := make([]byte, greetingSize)
	greeting[0], greeting[9], greeting[10], greeting[minorVersionAt] = 0xff, 0x7f, 3, minor
	copy(greeting[12:], "NULL")
	metadata := append([]byte("\x0bSocket-Type\x00\x00\x00"), byte(len(role)))
	return append(greeting, encodeCommand("READY", append(metadata, role...))...)
}

// script is a peer that sends fixed bytes and keeps what it is sent.
type script struct {
	net.Conn
	input io.Reader

	mu     sync.Mutex
	output []byte
}

func (s *script) Read(p []byte) (int, error)       { return s.input.Read(p) }
func (s *script) Close() error                     { return nil }
func (s *script) SetWriteDeadline(time.Time) error { return nil }

func (s *script) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.output = append(s.output, p...)
	return len(p), nil
}

func (s *script) got(suffix []byte) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return bytes.HasSuffix(s.output, suffix)
}

// play returns the messages that a Pub reads from stream, and the error that ends them.
func play(t testing.TB, stream []byte) (peer *script, messages [][][]byte, err error) {
	peer = &script{input: iotest.HalfReader(bytes.NewReader(stream))}
	conn, err := Open(t.Context(), peer, sendqueue.New(peer, sendqueue.Limits{}), Options{Role: Pub, MaxMessage: testLimit})
	for err == nil {
		var frames [][]byte
		if frames, err = conn.Receive(); err == nil {
			messages = append(messages, frames)
		}
	}
	return peer, messages, err
}

func TestCommandsStayInTheGuard(t *testing.T) {
	large := bytes.Repeat([]byte("x"), maxTrustedSize+1)
	peer, messages, err := play(t, slices.Concat(opening(Sub, 1), encodeCommand("SUBSCRIBE", []byte("a")),
		encodeCommand("PING", []byte("\x01\x2cmark")), Encode(nil, large), encodeCommand("CANCEL", []byte("a"))))
	want := [][][]byte{{[]byte("\x01a")}, {{}, large}, {[]byte("\x00a")}}
	same := func(a, b [][]byte) bool { return slices.EqualFunc(a, b, bytes.Equal) }
	if !errors.Is(err, io.EOF) || !slices.EqualFunc(messages, want, same) {
		t.Errorf("got %.20q, then %v", messages, err)
	}
	for deadline := time.Now().Add(time.Minute); !peer.got([]byte("\x04\x09\x04PONGmark")); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("no PONG with the ping's context")
		}
	}
}

func TestBadStreamsAreRefused(t *testing.T) {
	start, half := opening(Sub, 0), make([]byte, testLimit/2+1)
	for name, stream := range map[string][]byte{
		"another protocol":   []byte("\x82\xa4head"),
		"truncated READY":    slices.Concat(start[:greetingSize], encodeCommand("READY", []byte("\x0bSocket-Type\x00\x00"))),
		"huge READY":         slices.Concat(start[:greetingSize], []byte("\x06\x00\x00\x00\x10\x00\x00\x00\x00")),
		"huge frame":         slices.Concat(start, []byte("\x02\x40\x00\x00\x00\x00\x00\x00\x00")),
		"huge message":       slices.Concat(start, Encode(half, half)),
		"endless frames":     slices.Concat(start, Encode(make([][]byte, maxFrames+1)...)),
		"unknown flags":      slices.Concat(start, []byte("\x80\x00")),
		"a nameless command": slices.Concat(start, []byte("\x04\x01\x09")),
	} {
		if _, messages, err := play(t, stream); !errors.Is(err, ErrProtocol) || len(messages) > 0 {
			t.Errorf("%s: %d messages, then %v", name, len(messages), err)
		}
	}
	if _, _, err := play(t, opening(Req, 0)); err == nil || !strings.Contains(err.Error(), "not compatible") {
		t.Errorf("a REQ at a PUB: %v", err)
	}
}

// FuzzStream checks that no input breaks the reader, and that the splitter loses no byte.
func FuzzStream(f *testing.F) {
	f.Add(Encode(nil, []byte("body")))
	f.Add(slices.Concat(EncodeLeading([]byte("a")), encodeCommand("PING", nil), Encode(make([]byte, 300))))
	f.Add([]byte("\x02\xff\xff\xff\xff\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, data []byte) {
		stream := append(opening(Sub, 1), data...)
		_, _, _ = play(t, stream)
		splitter := NewSplitter(bufio.NewReader(iotest.HalfReader(bytes.NewReader(stream))), testLimit)
		var joined []byte
		for {
			raw, _, err := splitter.Next()
			joined = append(joined, raw...)
			if !bytes.HasPrefix(stream, joined) || (errors.Is(err, io.EOF) && len(joined) != len(stream)) {
				t.Fatalf("split %q into %q, then %v", stream, joined, err)
			}
			if err != nil {
				return
			}
		}
	})
}
