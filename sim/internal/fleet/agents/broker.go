package agents

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// maxQueued bounds the stream, which holds only what has not been taken yet.
const maxQueued = 128 << 20

// broker is a connection to NATS, with brine's stream in place.
type broker struct {
	conn   *nats.Conn
	queues jetstream.JetStream
	stream jetstream.Stream
}

// connect never reconnects: messages would have been lost in between, so the share is.
func connect(ctx context.Context, url string, onClose func(error), options ...nats.Option) (*broker, error) {
	options = append(options, nats.Name("brine"), nats.NoReconnect(), nats.Timeout(patience),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { onClose(fmt.Errorf("NATS: %w", err)) }),
		nats.ClosedHandler(func(*nats.Conn) { onClose(errors.New("the connection to NATS has ended")) }))
	conn, err := nats.Connect(url, options...)
	if err != nil {
		return nil, fmt.Errorf("connecting to NATS at %s: %w", url, err)
	}
	b := &broker{conn: conn}
	if b.queues, err = jetstream.New(conn, jetstream.WithDefaultTimeout(patience)); err == nil {
		b.stream, err = b.queues.CreateStream(ctx, jetstream.StreamConfig{
			Name: streamName, Subjects: []string{queued + ">"}, Retention: jetstream.WorkQueuePolicy,
			Storage: jetstream.MemoryStorage, MaxBytes: maxQueued, Discard: jetstream.DiscardNew, MaxAge: 24 * time.Hour,
		})
	}
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("making the stream %q at %s, which needs JetStream: %w", streamName, url, err)
	}
	return b, nil
}

func (b *broker) chunkSize() int { return int(min(maxChunk, b.conn.MaxPayload()/2)) }

// embedded is a NATS server in this process.
type embedded struct {
	*server.Server
	store string
	// fatal gets the reason why it cannot start.
	fatal chan error
}

func startEmbedded(flags Flags, dir string) (*embedded, error) {
	address, err := flags.listenAddress()
	if err != nil {
		return nil, err
	}
	e := &embedded{store: filepath.Join(dir, "nats"), fatal: make(chan error, 1)}
	// It is removed at the end, so it must not be a folder of the user's.
	if err := os.Mkdir(e.store, 0o700); err != nil {
		return nil, err
	}
	e.Server, err = server.NewServer(&server.Options{
		Host: address.Addr().String(), Port: int(address.Port()), Authorization: os.Getenv(tokenVariable), AuthTimeout: patience.Seconds(),
		JetStream: true, StoreDir: e.store, JetStreamMaxMemory: 2 * maxQueued, MaxPayload: 8 << 20, NoSigs: true,
	})
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(e.store))
	}
	e.SetLogger(fatalOnly(e.fatal), false, false)
	e.Start()
	select {
	case err = <-e.fatal:
	default:
		if !e.ReadyForConnections(patience) {
			err = errors.New("it did not become ready")
		}
	}
	if err != nil {
		e.stop()
		return nil, fmt.Errorf("starting the embedded NATS server: %w; --nats-listen gives it another address", err)
	}
	return e, nil
}

func (e *embedded) stop() {
	e.Shutdown()
	e.WaitForShutdown()
	_ = os.RemoveAll(e.store)
}

// fatalOnly is a server.Logger. The server has no other way to say why it did not start.
type fatalOnly chan error

func (f fatalOnly) Fatalf(format string, args ...any) {
	select {
	case f <- fmt.Errorf(format, args...):
	default:
	}
}

func (fatalOnly) Noticef(string, ...any) {}
func (fatalOnly) Warnf(string, ...any)   {}
func (fatalOnly) Errorf(string, ...any)  {}
func (fatalOnly) Debugf(string, ...any)  {}
func (fatalOnly) Tracef(string, ...any)  {}
