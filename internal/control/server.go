package control

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"runtime"
	"time"

	"brine/internal/wire/netconn"
)

const (
	longestMessage = 4 << 10
	exchangeTime   = time.Minute
)

// Target is what the commands act on.
type Target struct {
	Workers interface {
		Pause(count int) int
		Resume(count int) int
		Kill(count int) int
	}
	Clock interface {
		Freeze()
		Step(by time.Duration)
		Reset()
	}
	RotateKey func() error
}

// Serve takes over listener and obeys the commands that arrive on it.
func Serve(listener net.Listener, target Target, log *slog.Logger) *netconn.Server {
	return netconn.Serve(listener, log, func(_ context.Context, conn net.Conn) {
		_ = conn.SetDeadline(time.Now().Add(exchangeTime))
		var order command
		var reply answer
		err := decode(conn, &order)
		if err == nil && order.Do == countRoutines {
			reply.Count = runtime.NumGoroutine()
		} else if err == nil {
			log.Info("Control command", "do", order.Do)
			reply.Count, err = target.obey(order)
		}
		if err != nil {
			reply.Error = err.Error()
		}
		_ = json.NewEncoder(conn).Encode(reply) // The client reports a lost answer.
	})
}

func (t Target) obey(order command) (workers int, err error) {
	if order.Workers < 0 {
		return 0, fmt.Errorf("%d is not a number of workers", order.Workers)
	}
	switch order.Do {
	case pauseWorkers:
		workers = t.Workers.Pause(order.Workers)
	case resumeWorkers:
		workers = t.Workers.Resume(order.Workers)
	case killWorkers:
		workers = t.Workers.Kill(order.Workers)
	case freezeClock:
		t.Clock.Freeze()
	case stepClock:
		t.Clock.Step(order.By)
	case resetClock:
		t.Clock.Reset()
	case rotateKey:
		err = t.RotateKey()
	default:
		err = fmt.Errorf("unknown command %q", order.Do)
	}
	return workers, err
}

func decode(conn net.Conn, into any) error {
	return json.NewDecoder(io.LimitReader(conn, longestMessage)).Decode(into)
}
