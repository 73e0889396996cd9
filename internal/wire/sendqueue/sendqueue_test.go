package sendqueue

import (
	"errors"
	"io"
	"net"
	"testing"
	"testing/synctest"
	"time"
)

func TestQueueNamesWhyItCutsOff(t *testing.T) {
	for name, test := range map[string]struct {
		limits Limits
		want   error
	}{
		"messages": {Limits{Messages: 2}, ErrBacklog},
		"bytes":    {Limits{Bytes: 8}, ErrBacklog},
		"stall":    {Limits{}, ErrStalled},
	} {
		synctest.Test(t, func(t *testing.T) {
			ours, _ := net.Pipe()
			queue := New(ours, test.limits)
			for range 3 {
				_ = queue.Send([]byte("four"))
			}
			time.Sleep(2 * time.Minute)
			if err := queue.Close(io.EOF); !errors.Is(err, test.want) {
				t.Errorf("%s: got %v", name, err)
			}
		})
	}
}

func TestQueueKeepsAReaderThatMakesProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		queue := New(ours, Limits{Stall: time.Minute})
		_ = queue.Send([]byte("abc"), []byte("de"))
		for _, want := range []byte("abcde") {
			time.Sleep(50 * time.Second)
			var got [1]byte
			if _, err := theirs.Read(got[:]); err != nil || got[0] != want {
				t.Fatalf("got %q, %v; want %q", got, err, want)
			}
		}
	})
}

func TestWaitingQueueHoldsItsSender(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ours, theirs := net.Pipe()
		queue, start := New(ours, Limits{Messages: 1, Wait: true}), time.Now()
		time.AfterFunc(time.Hour, func() { _, _ = io.ReadFull(theirs, make([]byte, 2)) })
		if err := errors.Join(queue.Send([]byte("a")), queue.Send([]byte("b"))); err != nil || time.Since(start) != time.Hour {
			t.Errorf("got %v after %v", err, time.Since(start))
		}
	})
}
