package target

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"brine/internal/py/value"
	"brine/internal/salt/realsalt"
	"brine/sim/history"
)

// Running is a started target. It samples its daemons and brine itself each second, and
// records what they log and any death, until Stop.
type Running struct {
	Masters []*Master
	// Minions are the real minions, in the scenario's order. StartMinions starts them.
	Minions []*Daemon

	target  *Target
	setup   *Setup
	dir     string // holds the daemons' roots
	daemons []*Daemon
	logs    []*logReader
	syndics []*syndic
	// password is that of the APIs that brine started.
	password string
	// keys is set for a master that was running already.
	keys keyKeeper

	// helpers are the generator's other processes, as *proc.Tree by name.
	helpers sync.Map

	stopWatching context.CancelFunc
	watchers     sync.WaitGroup
	cleanUps     []func()
	stopOnce     sync.Once
	stopErr      error
}

// Start brings up the masters and their APIs, or reaches the running one, and returns once
// they answer. It leaves the real minions for StartMinions, so that the caller can first
// listen to the buses. Ctx bounds only the start; on success the caller must call Stop.
func (t *Target) Start(ctx context.Context, setup *Setup) (*Running, error) {
	if err := t.Check(setup.Scenario); err != nil {
		return nil, err
	}
	r := &Running{target: t, setup: setup, stopWatching: func() {}}
	start := r.startManaged
	if !t.Can.Manage {
		start = r.attach
	}
	if err := start(ctx); err != nil {
		return nil, errors.Join(err, r.Stop())
	}
	r.Sample()
	watching, cancel := context.WithCancel(context.WithoutCancel(ctx))
	r.stopWatching = cancel
	r.watchers.Go(func() { every(watching, samplePeriod, r.Sample) })
	r.watchers.Go(func() {
		every(watching, logPeriod, func() {
			for _, log := range r.logs {
				log.poll()
			}
		})
	})
	return r, nil
}

// StartMinions starts the syndics and the real minions, and does not wait for them to sign in.
// One that ends is recorded as a death.
func (r *Running) StartMinions() error {
	for _, syndic := range r.syndics {
		if err := syndic.relay.start(); err != nil {
			return err
		}
	}
	for _, minion := range r.Minions {
		if err := minion.start(); err != nil {
			return err
		}
	}
	return nil
}

// Daemons lists all that brine started: masters, APIs, syndics and real minions.
func (r *Running) Daemons() []*Daemon { return slices.Clone(r.daemons) }

// MinionsOf lists the real minions of a group, or all of them for "".
func (r *Running) MinionsOf(group string) []*Daemon {
	return slices.DeleteFunc(slices.Clone(r.Minions), func(minion *Daemon) bool { return group != "" && minion.Group != group })
}

// Minion returns the real minion with that id, or nil. Its keys are in Root.PKIDir.
func (r *Running) Minion(id string) *Daemon {
	if i := slices.IndexFunc(r.Minions, func(minion *Daemon) bool { return minion.Minion == id }); i >= 0 {
		return r.Minions[i]
	}
	return nil
}

// Stop takes a last sample, kills the daemons and removes their folders. From a master that
// was running already it takes away the keys that Admit added, so stop the swarm first.
// Further calls return the same error.
func (r *Running) Stop() error {
	r.stopOnce.Do(func() {
		r.stopWatching()
		r.watchers.Wait()
		r.sampleOthers()
		var stopping sync.WaitGroup
		// Minions go first, so that none logs the loss of its master.
		for _, daemons := range [][]*Daemon{r.Minions, r.daemons} {
			for _, daemon := range daemons {
				stopping.Go(daemon.retire)
			}
			stopping.Wait()
		}
		for _, log := range r.logs {
			log.finish()
		}
		if r.keys != nil {
			r.stopErr = r.removeKeys()
		}
		r.clearJobCaches()
		for _, cleanUp := range slices.Backward(r.cleanUps) {
			cleanUp()
		}
		if r.dir != "" {
			r.stopErr = errors.Join(r.stopErr, os.RemoveAll(r.dir))
		}
	})
	return r.stopErr
}

// clearJobCaches removes the bulk of the daemons' folders in parallel, since a disk may
// take milliseconds over each of a job's files. What is left goes with the rest.
func (r *Running) clearJobCaches() {
	var removing errgroup.Group
	removing.SetLimit(32)
	for _, daemon := range r.daemons {
		if daemon.Role != history.RoleMaster {
			continue
		}
		jobs := filepath.Join(daemon.Root.CacheDir(), "jobs")
		buckets, _ := os.ReadDir(jobs)
		for _, bucket := range buckets {
			removing.Go(func() error { return os.RemoveAll(filepath.Join(jobs, bucket.Name())) })
		}
	}
	_ = removing.Wait()
}

func (r *Running) onStop(cleanUp func()) { r.cleanUps = append(r.cleanUps, cleanUp) }

func (r *Running) logsDir() string { return filepath.Join(filepath.Dir(r.dir), "logs") }

func (r *Running) newRoot(name string) (realsalt.Root, error) {
	if name != filepath.Base(name) {
		return realsalt.Root{}, fmt.Errorf("%q cannot name a folder", name)
	}
	root, err := realsalt.NewRoot(filepath.Join(r.dir, name))
	r.onStop(root.Close)
	return root, err
}

// enlist completes a daemon that is to run program, such as "master", on configDir, and follows its log.
func (r *Running) enlist(d *Daemon, program, configDir string, quirks []string) *Daemon {
	if d.Salt != nil {
		d.argv, d.Env = d.Salt.Command("salt-"+program, "-c", configDir), slices.Clone(d.Salt.Env)
	} else {
		d.argv = []string{r.target.flags.Executable, program, "-c", configDir}
		for _, quirk := range quirks {
			d.argv = append(d.argv, "--quirk", quirk)
		}
	}
	d.log, d.recorder, d.patience = filepath.Join(r.logsDir(), d.Name+".log"), r.setup.Recorder, r.setup.Patience
	d.exact = r.setup.ExactSamples
	for _, prepare := range r.setup.Prepare {
		prepare(d)
	}
	_ = os.Remove(d.log) // an earlier run's lines must not count against this one
	r.daemons = append(r.daemons, d)
	r.logs = append(r.logs, &logReader{path: d.log, emit: func(text string) {
		d.record(history.Record{Kind: history.Logged, Text: strings.ReplaceAll(text, r.password, "(password)")})
	}})
	return d
}

// finishOptions adds what depends on who reads the options.
func (r *Running) finishOptions(options *value.Map, salt *realsalt.Install) *value.Map {
	if salt == nil {
		for _, name := range []string{"log_fmt_console", "log_datefmt", "key_logfile", "enable_fqdns_grains", "enable_gpu_grains"} {
			options.Delete(name)
		}
	} else if len(r.setup.Modules) > 0 {
		options.Merge(value.NewMap("module_dirs", []string{r.modulesDir()}), true)
	}
	return options
}
