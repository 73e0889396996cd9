// Package wait pauses without outliving a context.
package wait

import (
	"context"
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
