package agents

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"brine/internal/wait"
	"brine/scenarios"
)

const retryEvery = 500 * time.Millisecond

// Serve takes one share after another until ctx ends. It waits for a NATS server that is
// not there, since an embedded one lasts only as long as its run.
func Serve(ctx context.Context, flags AgentFlags, kinds scenarios.Kinds, log io.Writer) error {
	if err := flags.validate(); err != nil {
		return err
	}
	for said := ""; ; {
		say := func(line string) {
			if line != said {
				fmt.Fprintln(log, line)
			}
			said = line
		}
		took, err := serveOne(ctx, flags, kinds, say)
		switch {
		case ctx.Err() != nil:
			return nil //nolint:nilerr // To be stopped is how an agent ends.
		case took && flags.Once, errors.Is(err, nats.ErrAuthorization):
			return err
		case err != nil:
			say(err.Error())
		}
		_ = wait.For(ctx, retryEvery)
	}
}

func serveOne(ctx context.Context, flags AgentFlags, kinds scenarios.Kinds, say func(string)) (took bool, _ error) {
	life, leave := context.WithCancelCause(ctx)
	defer leave(nil)
	b, err := connect(life, flags.URL, leave, flags.options()...)
	if err != nil {
		return false, err
	}
	defer b.conn.Close()
	say("waiting for a run at " + flags.URL)
	taken, err := takeOffer(life, b)
	if err != nil {
		return false, fmt.Errorf("waiting for a run: %w", err)
	}
	s, err := newShare(life, leave, b, taken)
	if err != nil {
		return false, err
	}
	assignment, err := s.join(flags.Master)
	if errors.Is(err, errGone) {
		// The offer has outlived its run.
		return false, nil
	}
	if err == nil {
		err = s.run(assignment, kinds, say)
	}
	if err != nil {
		return true, fmt.Errorf("gave up share %d of the run %s: %w", taken.Index, taken.Run, err)
	}
	say(fmt.Sprintf("finished share %d of the run %s", taken.Index, taken.Run))
	return true, nil
}

func takeOffer(ctx context.Context, b *broker) (taken offer, _ error) {
	offers, err := b.stream.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{Durable: "agents", FilterSubject: offersQueue + "*", AckPolicy: jetstream.AckExplicitPolicy})
	if err != nil {
		return taken, err
	}
	for {
		asking, cancel := context.WithTimeout(ctx, patience)
		message, err := offers.Next(jetstream.FetchContext(asking))
		cancel()
		switch {
		case ctx.Err() != nil:
			return taken, context.Cause(ctx)
		case err == nil:
			return taken, errors.Join(message.Ack(), json.Unmarshal(message.Data(), &taken))
		case !errors.Is(err, nats.ErrTimeout) && !errors.Is(err, context.DeadlineExceeded):
			return taken, err
		}
	}
}
