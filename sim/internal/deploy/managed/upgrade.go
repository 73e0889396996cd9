package managed

import (
	"context"
	"slices"

	"brine/internal/salt/realsalt"
)

func (d *deployment) installUpgrades(ctx context.Context) (err error) {
	d.upgrades = map[string]*realsalt.Install{}
	for _, release := range d.order.Releases {
		// --python is for the release that the run starts on.
		if d.upgrades[release], err = realsalt.Open(ctx, release, realsalt.Options{Packages: d.flags.PythonPackages, Progress: d.notices}); err != nil {
			return err
		}
	}
	return nil
}

func (d *deployment) Upgrade(index int, release string) {
	m, next := d.masters[index], d.upgrades[release]
	own := m.daemon.Env[len(m.salt.Swap(next).Env):]
	m.daemon.Argv, m.daemon.Env = next.Command("salt-master", "-c", m.daemon.Root.ConfigDir()), slices.Concat(next.Env, own)
}
