package apiclient

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"brine/internal/py/value"
	"brine/internal/salt/client"
)

// ErrWouldRotate means that keys were left alone, because deleting them would or
// might change the master's shared key and make its whole fleet sign in again.
var ErrWouldRotate = errors.New("deleting keys through salt-api rotates the shared key unless the master has rotate_aes_key: False")

// Keys are minion ids by the state of their keys.
type Keys struct{ Accepted, Pending, Rejected, Denied []string }

// Keys lists the master's keys. Like the other key calls it needs the wheel
// client, which rest_tornado lacks, and the @wheel permission.
func (c *Client) Keys(ctx context.Context) (Keys, error) {
	listed, err := c.keyCall(ctx, "key.list_all", nil)
	return Keys{
		Accepted: listed.Strings("minions"), Pending: listed.Strings("minions_pre"),
		Rejected: listed.Strings("minions_rejected"), Denied: listed.Strings("minions_denied"),
	}, err
}

// AcceptKeys accepts the pending keys with exactly these ids.
func (c *Client) AcceptKeys(ctx context.Context, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	_, err := c.keyCall(ctx, "key.accept_dict", value.NewMap("match", value.NewMap("minions_pre", ids)))
	return err
}

// DeleteKeys deletes the accepted and pending keys with exactly these ids. Unless
// mayRotate, it first asks the config.get runner whether that leaves the shared
// key as it is, and otherwise deletes nothing and returns ErrWouldRotate.
func (c *Client) DeleteKeys(ctx context.Context, ids []string, mayRotate bool) error {
	keys, err := c.Keys(ctx)
	if err != nil {
		return err
	}
	wanted := make(map[string]bool, len(ids))
	for _, id := range ids {
		wanted[id] = true
	}
	unwanted := func(id string) bool { return !wanted[id] }
	accepted, pending := slices.DeleteFunc(keys.Accepted, unwanted), slices.DeleteFunc(keys.Pending, unwanted)
	if len(accepted)+len(pending) == 0 {
		return nil
	}
	if !mayRotate {
		rotates, _, err := c.Runner(ctx, client.Call{Function: "config.get", Args: []any{"rotate_aes_key"}})
		if err != nil {
			return fmt.Errorf("%w, and that setting could not be read: %s", ErrWouldRotate, err.Error())
		}
		if rotates != false {
			return ErrWouldRotate
		}
	}
	_, err = c.keyCall(ctx, "key.delete_dict", value.NewMap("match", value.NewMap("minions", accepted, "minions_pre", pending)))
	return err
}

func (c *Client) keyCall(ctx context.Context, function string, kwargs *value.Map) (*value.Map, error) {
	result, _, err := c.Wheel(ctx, client.Call{Function: function, Kwargs: kwargs})
	if err != nil {
		return nil, fmt.Errorf("%s (which needs rest_cherrypy, its wheel client and @wheel): %w", function, err)
	}
	keys, _ := result.(*value.Map)
	return keys, nil
}
