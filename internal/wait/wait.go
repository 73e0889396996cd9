// Package wait pauses without outliving a context.
package wait

import (
	"context"
	"sync"
	"time"
)

// For returns nil after d, or the context's error as soon as it has one.
func For(ctx context.Context, d time.Duration) error {
	if d > 0 {
		timer := time.NewTimer(d)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

// Every calls do each period, in the background, until stop is called. Stop waits for a call that is under way.
func Every(period time.Duration, do func()) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var calling sync.WaitGroup
	calling.Go(func() {
		for ticks := time.Tick(period); ctx.Err() == nil; {
			select {
			case <-ctx.Done():
			case <-ticks:
				do()
			}
		}
	})
	return func() {
		cancel()
		calling.Wait()
	}
}
