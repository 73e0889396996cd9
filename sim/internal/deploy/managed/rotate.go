package managed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"brine/internal/host/atomicfile"
	"brine/internal/py/value"
	"brine/internal/salt/bus"
)

// rotationPatience is twice Salt's default loop_interval.
const rotationPatience = 2 * time.Minute

// allowRotation is for Salt, which looks for a request once in each loop_interval, and from 3007 obeys only one that bears its id.
func (d *deployment) allowRotation(m *master, options *value.Map) {
	if options.Set("id", masterID(m.Index)); !d.order.Scenario.Master.Config.Has("loop_interval") {
		options.Set("loop_interval", 1)
	}
}

func masterID(index int) string { return fmt.Sprintf("brine-master-%d", index) }

func (d *deployment) RotateKey(ctx context.Context, master int) error {
	m := d.masters[master]
	ctx, cancel := context.WithTimeout(ctx, rotationPatience)
	defer cancel()
	if m.control != "" {
		return m.control.RotateKey(ctx)
	}
	events, err := m.Events(ctx)
	if err != nil {
		return err
	}
	defer events.Close()
	defer context.AfterFunc(ctx, events.Close)()
	id, tag, field := masterID(m.Index), "key", "rotate_aes_key"
	if d.clustered() {
		id, tag, field = m.Address.Host, "rotate_cluster_aes_key", "rotate_cluster_aes_key"
	}
	request := filepath.Join(m.daemon.Root.CacheDir(), ".dfn")
	if err := atomicfile.Write(request, []byte(id), 0o400); err != nil {
		return err
	}
	defer os.Remove(request)
	for {
		fired, err := events.Next()
		switch {
		case err == nil && fired.Tag == tag && fired.Data.Bool(field):
			return nil
		case ctx.Err() != nil:
			return fmt.Errorf("no event told of it within %v", rotationPatience)
		case err != nil && !errors.Is(err, bus.ErrUndecodable):
			return err
		}
	}
}
