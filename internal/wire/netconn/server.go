package netconn

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"
)

// Server accepts connections and serves each in a goroutine of its own.
type Server struct {
	listener net.Listener
	stop     context.CancelFunc
	running  sync.WaitGroup
}

// Serve takes over listener. Each connection is closed when serve returns or
// the server closes, and the latter also ends ctx.
func Serve(listener net.Listener, log *slog.Logger, serve func(ctx context.Context, conn net.Conn)) *Server {
	ctx, stop := context.WithCancel(context.Background())
	s := &Server{listener: listener, stop: stop}
	s.running.Go(func() { s.accept(ctx, log, serve) })
	return s
}

// Addr returns the bound address.
func (s *Server) Addr() net.Addr { return s.listener.Addr() }

// Close stops accepting, closes every connection and waits for their goroutines.
func (s *Server) Close() {
	s.stop()
	_ = s.listener.Close()
	s.running.Wait()
}

func (s *Server) accept(ctx context.Context, log *slog.Logger, serve func(context.Context, net.Conn)) {
	var pause time.Duration
	for {
		conn, err := s.listener.Accept()
		if err == nil {
			pause = 0
			s.running.Go(func() {
				defer conn.Close()
				defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
				serve(ctx, conn)
			})
			continue
		}
		if ctx.Err() != nil || errors.Is(err, net.ErrClosed) {
			return
		}
		// Most likely descriptors ran out, and some will come free.
		pause = min(max(2*pause, 5*time.Millisecond), time.Second)
		log.Warn("cannot accept a connection", "address", s.Addr().String(), "error", err, "retry_in", pause)
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

// Logger returns log, or one that discards if log is nil.
func Logger(log *slog.Logger) *slog.Logger {
	if log == nil {
		return slog.New(slog.DiscardHandler)
	}
	return log
}
