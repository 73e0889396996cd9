package attached

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"brine/internal/py/value"
	"brine/internal/salt/apiclient"
	"brine/internal/salt/client"
	"brine/internal/wait"
	"brine/internal/wire/crypt"
	"brine/sim/internal/deploy"
)

// acceptPeriod is how often pending keys are looked for.
const acceptPeriod = time.Second

// apiKeys changes a remote master's keys through salt-api. That cannot be handed a public
// key, so each key is accepted once its minion has signed in and left it pending.
type apiKeys struct {
	api     *apiclient.Client
	notices io.Writer
	added   map[string]string

	stops     []context.CancelFunc
	accepting sync.WaitGroup
}

func (k *apiKeys) known(ctx context.Context) ([]string, error) {
	keys, err := k.api.Keys(ctx)
	return slices.Concat(keys.Accepted, keys.Pending, keys.Rejected, keys.Denied), err
}

func (k *apiKeys) add(ctx context.Context, keys map[string]string) error {
	maps.Copy(k.added, keys)
	waiting := maps.Clone(keys)
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	k.stops = append(k.stops, stop)
	k.accepting.Go(func() {
		told := false
		for len(waiting) > 0 && wait.For(ctx, acceptPeriod) == nil {
			if err := k.acceptPending(ctx, waiting); err != nil && ctx.Err() == nil && !told {
				deploy.Notef(k.notices, "cannot accept the fleet's keys, and will keep trying: %v", err)
				told = true
			}
		}
	})
	return nil
}

// acceptPending also forgets those of the waiting keys that the master has accepted.
func (k *apiKeys) acceptPending(ctx context.Context, waiting map[string]string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	keys, err := k.api.Keys(ctx)
	if err != nil {
		return err
	}
	for _, id := range keys.Accepted {
		delete(waiting, id)
	}
	ours, err := k.matching(ctx, keys.Pending, waiting)
	if err != nil {
		return err
	}
	return k.api.AcceptKeys(ctx, ours)
}

// matching returns those of ids for which the master holds just the key that is in ours.
// Any minion could have taken one of the ids since the run began.
func (k *apiKeys) matching(ctx context.Context, ids []string, ours map[string]string) ([]string, error) {
	var same []string
	ids = slices.DeleteFunc(ids, func(id string) bool { return ours[id] == "" })
	for some := range slices.Chunk(ids, 200) {
		result, _, err := k.api.Wheel(ctx, client.Call{Function: "key.print", Kwargs: value.NewMap("match", strings.Join(some, ","))})
		if err != nil {
			return nil, err
		}
		byState, _ := result.(*value.Map)
		for _, id := range some {
			held := byState.Map("minions").Text(id) + byState.Map("minions_pre").Text(id)
			if held == "" {
				return nil, errors.New("key.print did not show the key of " + id)
			}
			if crypt.CleanKey(held) == crypt.CleanKey(ours[id]) {
				same = append(same, id)
			}
		}
	}
	return same, nil
}

func (k *apiKeys) remove(ctx context.Context) ([]string, error) {
	for _, stop := range k.stops {
		stop()
	}
	k.accepting.Wait()
	if len(k.added) == 0 {
		return nil, nil
	}
	keys, err := k.api.Keys(ctx)
	if err != nil {
		return nil, err
	}
	ours, err := k.matching(ctx, slices.Concat(keys.Accepted, keys.Pending), k.added)
	if err != nil {
		return nil, err
	}
	return ours, k.api.DeleteKeys(ctx, ours, false)
}
