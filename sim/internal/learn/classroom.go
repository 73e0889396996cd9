package learn

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"

	"brine/internal/host/proc"
	"brine/internal/host/sandbox"
	"brine/internal/host/self"
	"brine/internal/py/value"
	"brine/internal/salt/realsalt"
	"brine/internal/wire/crypt"
	"brine/sim/internal/deploy"
	"brine/sim/internal/proxy"
)

// seedFiles let a minion's states get as far in the sandbox as they would in service.
//
//go:embed seed
var seedFiles embed.FS

// maxLog bounds what is kept of a minion's output.
const maxLog = 16 << 20

// classroom runs real minions where they can change nothing, and reach only the school's master.
type classroom struct {
	sandbox.Sandbox
	salt *realsalt.Install
	// code has the folders of Salt and its Python.
	code []string
}

// findSandbox tries the machine's bubblewrap, and then conda-forge's.
func findSandbox(ctx context.Context, estate deploy.Estate, notices io.Writer) (_ *classroom, err error) {
	room := &classroom{Sandbox: sandbox.Sandbox{Door: estate.Executable}, salt: estate.MinionSalt}
	if room.Door == "" {
		if room.Door, err = self.Executable(); err != nil {
			return nil, err
		}
	}
	if room.Bubblewrap, err = exec.LookPath("bwrap"); err == nil {
		err = room.Prove(ctx)
	}
	if err != nil && proc.Observable {
		if fetched, notFetched := realsalt.InstallProgram(ctx, "bubblewrap", "bwrap", realsalt.Options{Progress: notices}); notFetched == nil {
			room.Bubblewrap = fetched
			err = room.Prove(ctx)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("--learn runs your states only in a sandbox, and this machine gives none (%w); it needs Linux with user namespaces, and bubblewrap 0.7 or later", err)
	}
	layout, err := room.salt.AskLayout(ctx)
	room.code = layout.Folders
	return room, err
}

// watch has a new minion run a call twice, and returns what it asked for each time.
func (r *classroom) watch(ctx context.Context, s *school, m *member, wanted call) (cold, warm *watchedJob, err error) {
	dir, err := os.MkdirTemp(s.dir, "minion-")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(dir)
	outside, err := realsalt.NewRoot(dir)
	if err != nil {
		return nil, nil, err
	}
	defer outside.Close()
	ctx, end := context.WithCancelCause(ctx)
	defer end(nil)
	watched := &pupil{id: m.id, master: s.master, changed: make(chan struct{}, 1)}
	tap, err := s.tap(outside.SockDir(), watched.observe)
	if err != nil {
		return nil, nil, err
	}
	defer tap.Close()
	log := filepath.Join(s.dir, "logs", "minion-"+m.id+".log")
	minion, err := r.start(s, m, outside, log)
	if err != nil {
		return nil, nil, err
	}
	defer minion.Kill()
	go func() { end(fmt.Errorf("the minion ended (%w)", minion.Exit())) }()
	if err = watched.awaitStart(ctx); err == nil {
		cold, err = watched.run(ctx, wanted)
	}
	if err == nil {
		warm, err = watched.run(ctx, wanted)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%w; see %s", cmp.Or(context.Cause(ctx), err), log)
	}
	return cold, warm, nil
}

// tap stands before the master on a socket for each of its ports, and reads what passes.
func (s *school) tap(dir string, observe func(proxy.Exchange)) (*proxy.Proxy, error) {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	address := s.master.Address
	return proxy.Start(proxy.Options{
		Transport: s.master.Transport, Observe: observe, PrivateKey: func(string) *crypt.PrivateKey { return s.key },
		Request: proxy.Port{Front: strconv.Itoa(address.RetPort), Back: address.Ret()},
		Publish: proxy.Port{Front: strconv.Itoa(address.PublishPort), Back: address.Publish()},
		Listen:  func(_, port string) (net.Listener, error) { return net.Listen("unix", filepath.Join(dir, port)) },
	})
}

func (r *classroom) start(s *school, m *member, outside realsalt.Root, log string) (*proc.Tree, error) {
	seed, inside := realsalt.Root{Dir: filepath.Join(outside.Dir, "seed")}, realsalt.Root{Dir: sandbox.Home}
	grains := m.grains.Copy()
	for _, ofThisHost := range []string{"saltversion", "saltversioninfo", "saltpath", "pythonexecutable", "pythonpath", "pythonversion", "zmqversion", "pid", "simulated"} {
		grains.Delete(ofThisHost)
	}
	options := realsalt.MinionConfig(inside, m.id, s.master.Address.RetPort).Update(m.group.Config).Update(value.NewMap(
		"user", "root", "transport", string(s.master.Transport), "publish_port", s.master.Address.PublishPort, "master_type", "str", "grains", grains,
		// With no network and nothing to write to, a state that was applied would fail, and stop those that need it.
		"test", true,
		// Its own jobs are learnt one by one.
		"schedule", value.NewMap("enabled", false), "mine_enabled", false, "startup_states", "", "ping_interval", 0,
		"module_dirs", moduleDirs(m.grains.Text("os_family")),
	))
	if err := errors.Join(os.CopyFS(seed.Dir, seedFiles), realsalt.WriteKey(seed, "minion", s.key), realsalt.WriteConfig(seed.ConfigDir(), "minion", options)); err != nil {
		return nil, err
	}
	argv, err := r.Command(sandbox.Spec{
		Argv: r.salt.Command("salt-minion", "-c", inside.ConfigDir()), Env: append(slices.Clone(r.salt.Env), "APT_CONFIG="+sandbox.Home+"/seed/apt.conf"),
		Readable: r.code, Seed: seed.Dir, Sockets: outside.SockDir(),
	})
	if err != nil {
		return nil, err
	}
	file, err := os.OpenFile(log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	printed, printing := io.Pipe()
	minion, err := proc.Start(proc.Spec{Argv: argv, Stdout: printing, Stderr: printing})
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	go func() {
		_, _ = io.CopyN(file, printed, maxLog)
		_ = file.Close()
		_, _ = io.Copy(io.Discard, printed)
	}()
	go func() {
		<-minion.Done()
		minion.Kill()
		_ = printing.Close()
	}()
	return minion, nil
}

func moduleDirs(family string) []string {
	dirs := []string{sandbox.Home + "/seed/modules"}
	manager := map[string]string{"Debian": "dpkg", "RedHat": "yum", "Suse": "zypper", "Arch": "pacman", "Alpine": "apk"}[family]
	if _, err := exec.LookPath(manager); err != nil {
		dirs = append(dirs, sandbox.Home+"/seed/foreign")
	}
	return dirs
}
