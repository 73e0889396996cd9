package attached

import (
	"context"

	"brine/internal/salt/bus"
)

// Overhear opens the events of a running master: by its API if there is a URL, and
// otherwise by the socket that its configuration names. Apart from a login it sends nothing.
func Overhear(ctx context.Context, configDir, apiURL string) (bus.Source, error) {
	ctx, cancel := context.WithTimeout(ctx, attachTimeout)
	defer cancel()
	if apiURL != "" {
		api, err := newAPIClient(apiURL)
		if err != nil {
			return nil, err
		}
		return api.Events(ctx)
	}
	config, err := loadRunningConfig(configDir)
	if err != nil {
		return nil, err
	}
	return bus.Listen(ctx, bus.FromConfig(config))
}
