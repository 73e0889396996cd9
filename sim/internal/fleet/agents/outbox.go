package agents

import (
	"context"
	"fmt"
	"sync"
	"time"

	fastjson "github.com/segmentio/encoding/json"

	"brine/internal/event"
	"brine/internal/wait"
)

// maxUnsent bounds the records that an agent keeps for a run that does not take them.
const maxUnsent = 2_000_000

// forwardEvery makes batches large enough to be worth the run's waking. Each record has its own time, so no figure depends on it.
const forwardEvery = 200 * time.Millisecond

// outbox sends an agent's records to the run, in order.
type outbox struct {
	mu     sync.Mutex
	unsent []event.Event
	made   int64
}

func (o *outbox) add(e event.Event) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.made++; len(o.unsent) < maxUnsent {
		o.unsent = append(o.unsent, e)
	}
}

func (o *outbox) count() int64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.made
}

// forward returns only with an error.
func (o *outbox) forward(ctx context.Context, b *broker, subject string) error {
	for sent := int64(0); ; {
		if err := wait.For(ctx, forwardEvery); err != nil {
			return err
		}
		o.mu.Lock()
		records := o.unsent
		o.unsent = nil
		o.mu.Unlock()
		if len(records) == maxUnsent {
			return fmt.Errorf("%d records were waiting to be sent", maxUnsent)
		}
		for len(records) > 0 {
			data, n, err := encodeBatch(sent, records, b.chunkSize())
			if err == nil {
				_, err = b.queues.Publish(ctx, subject, data)
			}
			if err != nil {
				return fmt.Errorf("sending records: %w", err)
			}
			sent, records = sent+int64(n), records[n:]
		}
	}
}

// encodeBatch takes records until it has reached the size, and says how many.
func encodeBatch(first int64, records []event.Event, size int) (data []byte, taken int, err error) {
	b := batch{First: first}
	for ; taken < len(records) && size > 0; taken++ {
		line, err := event.Marshal(records[taken])
		if err != nil {
			return nil, 0, err
		}
		b.Records, size = append(b.Records, line), size-len(line)
	}
	data, err = fastjson.Marshal(b)
	return data, taken, err
}
