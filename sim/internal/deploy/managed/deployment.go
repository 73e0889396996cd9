package managed

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"brine/internal/host/self"
	"brine/internal/py/value"
	"brine/internal/salt/realsalt"
	"brine/sim/history"
	"brine/sim/internal/daemon"
	"brine/sim/internal/deploy"
)

type deployment struct {
	*target
	order deploy.Order
	dir   string // holds the daemons' roots
	// password is that of the APIs.
	password string

	masters          []*master
	syndics          []*syndic
	minions, daemons []*daemon.Daemon
	links            []*deploy.Link
	// ssl is the minions' option of that name.
	ssl map[string]string
	// presence is set if the masters tell which minions are connected.
	presence bool
	// poolPorts and sharedKeys are for a cluster.
	poolPorts  []int
	sharedKeys func() (map[int]string, error)
	// upgrades are the releases that faults ask for.
	upgrades map[string]*realsalt.Install
	gate
	keyring
	cleanUps []func()
}

func (t *target) Start(ctx context.Context, order deploy.Order) (deploy.Deployment, error) {
	if order.Quiet {
		quiet := *t
		quiet.notices, t = io.Discard, &quiet
	}
	d := &deployment{target: t, order: order, password: rand.Text(), keyring: newKeyring()}
	d.sharedKeys = sync.OnceValues(d.askSharedKeys)
	if err := d.start(ctx); err != nil {
		return nil, errors.Join(err, d.Stop())
	}
	return d, nil
}

func (d *deployment) Masters() []*deploy.Master {
	masters := make([]*deploy.Master, len(d.masters))
	for i, m := range d.masters {
		masters[i] = &m.Master
	}
	return masters
}

func (d *deployment) Daemons() []*daemon.Daemon { return slices.Clone(d.daemons) }

func (d *deployment) Sample() (memory int64) {
	for _, each := range d.daemons {
		memory += each.Sample()
	}
	return memory
}

func (d *deployment) StartMinions() error {
	for _, each := range d.daemons {
		// Syndics' relays are listed before the minions.
		if each.Group == "" {
			continue
		}
		if err := each.Start(); err != nil {
			return err
		}
	}
	return nil
}

func (d *deployment) Stop() error {
	var stopping sync.WaitGroup
	// Minions go first, so that none logs the loss of its master.
	for _, daemons := range [][]*daemon.Daemon{d.minions, d.daemons} {
		for _, each := range daemons {
			stopping.Go(each.Retire)
		}
		stopping.Wait()
	}
	d.clearJobCaches()
	for _, cleanUp := range slices.Backward(d.cleanUps) {
		cleanUp()
	}
	d.cleanUps = nil
	return os.RemoveAll(d.dir)
}

// clearJobCaches removes the bulk of the daemons' folders in parallel, since a disk may
// take milliseconds over each of a job's files. What is left goes with the rest.
func (d *deployment) clearJobCaches() {
	var removing errgroup.Group
	removing.SetLimit(32)
	for _, each := range d.daemons {
		if each.Role != history.RoleMaster {
			continue
		}
		each.MeasureJobCache()
		jobs := filepath.Join(each.Root.CacheDir(), "jobs")
		buckets, _ := os.ReadDir(jobs)
		for _, bucket := range buckets {
			removing.Go(func() error { return os.RemoveAll(filepath.Join(jobs, bucket.Name())) })
		}
	}
	_ = removing.Wait()
}

func (d *deployment) onStop(cleanUp func()) { d.cleanUps = append(d.cleanUps, cleanUp) }

func (d *deployment) newRoot(name string) (realsalt.Root, error) {
	if name != filepath.Base(name) {
		return realsalt.Root{}, fmt.Errorf("%q cannot name a folder", name)
	}
	root, err := realsalt.NewRoot(filepath.Join(d.dir, name))
	d.onStop(root.Close)
	return root, err
}

// enlist completes a daemon that is to run program, such as "master", on configDir: that of salt, or if it is nil brine's own.
func (d *deployment) enlist(made *daemon.Daemon, salt *realsalt.Install, program, configDir string, quirks []string) (err error) {
	inScope := func(scope deploy.DaemonScope) bool { return scope.Includes(made) }
	made.Log, made.Secret = filepath.Join(filepath.Dir(d.dir), "logs", made.Name+".log"), d.password
	made.Recorder, made.Patience, made.OnDeath, made.ExactSamples = d.order.Recorder, d.order.Patience, d.order.OnDeath, d.order.ExactSamples
	made.PipeStderr = slices.ContainsFunc(d.order.PipedStderr, inScope)
	d.daemons = append(d.daemons, made)
	if made.Builtin = salt == nil; made.Builtin {
		made.Argv, err = d.builtin(program, quirks, "-c", configDir)
		return err
	}
	made.Argv, made.Env = salt.Command("salt-"+program, "-c", configDir), append(slices.Clone(salt.Env), made.Env...)
	if slices.ContainsFunc(d.order.Clocks, inScope) {
		return d.fitClock(made)
	}
	return nil
}

// builtin is the command line of one of brine's own commands.
func (t *target) builtin(command string, quirks []string, args ...string) (argv []string, err error) {
	if argv = []string{t.flags.Executable, command}; argv[0] == "" {
		argv[0], err = self.Executable()
	}
	for _, quirk := range quirks {
		argv = append(argv, "--quirk", quirk)
	}
	return append(argv, args...), err
}

// finishOptions adds what depends on who reads the options.
func (d *deployment) finishOptions(options *value.Map, salt *realsalt.Install) *value.Map {
	if salt == nil {
		for _, name := range []string{"log_fmt_console", "log_datefmt", "key_logfile", "enable_fqdns_grains", "enable_gpu_grains"} {
			options.Delete(name)
		}
	} else if d.uses(deploy.HoldRenders) {
		options.Merge(value.NewMap("module_dirs", []string{d.modulesDir()}), true)
	}
	return options
}

func (d *deployment) uses(ability deploy.Ability) bool {
	return slices.Contains(d.order.Abilities, ability)
}
