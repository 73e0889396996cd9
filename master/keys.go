package master

import (
	"context"
	"time"

	"brine/internal/exit"
	"brine/internal/py/value"
	"brine/internal/salt/bus"
	"brine/master/internal/admin"
	"brine/master/internal/keys"
	"brine/master/internal/miniondata"
)

// eventPatience bounds the telling of each change to a master that may be hung.
const eventPatience = 5 * time.Second

// CallKey runs one of Salt's key.* wheel functions directly on the files of the
// master that config describes, as salt-key does. The master need not be running.
// Kwargs may be nil; a caller outside this module makes them as a scenarios.Map.
func CallKey(ctx context.Context, config *Config, function string, kwargs *value.Map) (any, error) {
	s, endpoint := readKeySettings(config), bus.FromConfig(config)
	if err := config.Err(); err != nil {
		return nil, exit.Badf("%w", err)
	}
	store, err := keys.Open(s.pkiDir)
	if err != nil {
		return nil, err
	}
	data, err := miniondata.Open(s.cacheDir)
	if err != nil {
		return nil, err
	}
	listening := true
	fire := func(tag string, event *value.Map) {
		ctx, cancel := context.WithTimeout(ctx, eventPatience)
		defer cancel()
		// With no master running there is nobody to tell.
		listening = listening && bus.FireOnce(ctx, endpoint, bus.Prefixed, tag, event) == nil
	}
	rotate := func() error { return keys.RequestRotation(s.cacheDir, s.id) }
	return s.keyAdmin(store, data, fire, rotate).Wheel().Call(ctx, function, nil, kwargs)
}

func (s keySettings) keyAdmin(store *keys.Store, data *miniondata.Store, fire func(string, *value.Map), rotate func() error) *admin.Keys {
	if s.keepData {
		data = nil
	}
	if !s.rotateOnRevoke {
		rotate = func() error { return nil }
	}
	return &admin.Keys{Store: store, Data: data, Hash: s.hash, Fire: fire, Revoked: rotate}
}
