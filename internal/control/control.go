// Package control lets a run provoke the built-in master in the ways that
// signals provoke a real one. The master listens only if its option
// brine_control_socket names a Unix socket. Each connection carries one JSON
// command and one JSON answer. JobGate does the like for the built-in minion.
package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"time"

	"brine/internal/wire/netconn"
)

// Option is the master's option that holds the socket's path.
const Option = "brine_control_socket"

// All is the count of workers that means every one.
const All = 0

const (
	pauseWorkers  = "pause-workers"
	resumeWorkers = "resume-workers"
	killWorkers   = "kill-workers"
	freezeClock   = "freeze-clock"
	stepClock     = "step-clock"
	resetClock    = "reset-clock"
	rotateKey     = "rotate-key"
	countRoutines = "count-goroutines"
)

type command struct {
	Do      string        `json:"do"`
	Workers int           `json:"workers,omitempty"`
	By      time.Duration `json:"by_ns,omitempty"`
}

type answer struct {
	Count int    `json:"count,omitempty"`
	Error string `json:"error,omitempty"`
}

// Client is the path of a master's control socket. Each call has taken effect when it returns.
type Client string

// PauseWorkers stops count running workers, as SIGSTOP would, and returns how many it stopped.
func (c Client) PauseWorkers(ctx context.Context, count int) (int, error) {
	return c.send(ctx, command{Do: pauseWorkers, Workers: count})
}

// ResumeWorkers continues count paused workers and returns how many it continued.
func (c Client) ResumeWorkers(ctx context.Context, count int) (int, error) {
	return c.send(ctx, command{Do: resumeWorkers, Workers: count})
}

// KillWorkers kills count workers and returns how many it killed. Each loses
// the request that it holds, and is replaced at once.
func (c Client) KillWorkers(ctx context.Context, count int) (int, error) {
	return c.send(ctx, command{Do: killWorkers, Workers: count})
}

// FreezeClock stops the master's wall clock.
func (c Client) FreezeClock(ctx context.Context) error {
	_, err := c.send(ctx, command{Do: freezeClock})
	return err
}

// StepClock moves the master's wall clock, backward if by is negative.
func (c Client) StepClock(ctx context.Context, by time.Duration) error {
	_, err := c.send(ctx, command{Do: stepClock, By: by})
	return err
}

// ResetClock undoes every freeze and step.
func (c Client) ResetClock(ctx context.Context) error {
	_, err := c.send(ctx, command{Do: resetClock})
	return err
}

// RotateKey changes the shared key.
func (c Client) RotateKey(ctx context.Context) error {
	_, err := c.send(ctx, command{Do: rotateKey})
	return err
}

// Goroutines counts the master's goroutines.
func (c Client) Goroutines(ctx context.Context) (int, error) {
	return c.send(ctx, command{Do: countRoutines})
}

func (c Client) send(ctx context.Context, order command) (int, error) {
	var got answer
	conn, err := new(net.Dialer).DialContext(ctx, "unix", string(c))
	if err == nil {
		defer conn.Close()
		err = netconn.Within(ctx, conn, func() error {
			if err := json.NewEncoder(conn).Encode(order); err != nil {
				return err
			}
			return decode(conn, &got)
		})
	}
	if err == nil && got.Error != "" {
		err = errors.New(got.Error)
	}
	if err != nil {
		return 0, fmt.Errorf("tell the master to %s: %w", order.Do, err)
	}
	return got.Count, nil
}
