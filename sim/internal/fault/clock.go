package fault

import (
	"context"
	_ "embed" // for real Salt's clock
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"brine/internal/control"
	"brine/internal/exit"
	"brine/internal/salt/realsalt"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/internal/target"
)

//go:embed python/brine_clock.py
var clockModule string

// clock upsets a daemon's wall clock, as a time server or a resumed virtual machine does.
type clock struct {
	daemonScope
	How string        `yaml:"how" enum:"freeze,back,forward" doc:"Stops the clock, or steps it. At the window's end it is set right."`
	By  time.Duration `yaml:"by" min:"1ms" doc:"The length of the step."`
}

func newClock() any { return &clock{How: "freeze"} }

func (f *clock) freezes() bool { return f.How == "freeze" }

func (f *clock) step() time.Duration {
	if f.How == "back" {
		return -f.By
	}
	return f.By
}

func (f *clock) Validate(scenario *scenarios.Scenario) error {
	if f.freezes() != (f.By == 0) {
		return &scenarios.KeyError{Key: "by", Problem: "goes with how: back or how: forward, which need it"}
	}
	return f.daemonScope.Validate(scenario)
}

func (f *clock) Prepare(setup *Setup) error {
	if err := f.claim(setup, "clock"); err != nil {
		return err
	}
	salt := setup.Target.MasterSalt
	if f.role() == history.RoleMinion {
		salt = setup.Target.MinionSalt
	}
	if salt == nil && f.role() != history.RoleMaster {
		return exit.Badf("the fault clock cannot reach the clock of the built-in %s; use it on the master, or with --salt", f.role())
	} else if salt == nil {
		return nil
	}
	clocks, err := Shared(setup, newSaltClocks)
	if err == nil {
		f.beforeStart(setup, clocks.fit)
	}
	return err
}

func (f *clock) Inject(ctx context.Context, env *Env) error {
	return f.eachDaemon(env, func(daemon *target.Daemon) error {
		return env.withCustody(ctx, "clock of "+daemon.Name, func(*ward) error {
			upset := f.upsetSalt
			if daemon.Salt == nil {
				upset = f.upsetBuiltin
			}
			setRight, err := upset(env, daemon)
			if err != nil {
				return err
			}
			env.Hit(hitOn(daemon, daemon.Name+": "+f.How))
			<-ctx.Done()
			return setRight()
		})
	})
}

func (f *clock) upsetBuiltin(env *Env, daemon *target.Daemon) (setRight func() error, err error) {
	socket := control.Client(env.Running.Masters[daemon.Master].ControlSocket)
	// In its turn with the master, which may be frozen. One that has restarted has the right time already.
	tell := func(send func(context.Context) error) error {
		return env.withCustody(env.Life, daemon.Name, func(*ward) error {
			ctx, cancel := context.WithTimeout(context.Background(), commandPatience)
			defer cancel()
			return send(ctx)
		})
	}
	told := false
	err = tell(func(ctx context.Context) error {
		if told = true; f.freezes() {
			return socket.FreezeClock(ctx)
		}
		return socket.StepClock(ctx, f.step())
	})
	if !told {
		err = fmt.Errorf("%s: %w", daemon.Name, target.ErrDown)
	}
	return func() error { return tell(socket.ResetClock) }, err
}

func (f *clock) upsetSalt(env *Env, daemon *target.Daemon) (setRight func() error, _ error) {
	clocks, _ := Shared(env.Setup, newSaltClocks) // Prepare has made it.
	setting := clockSetting{Offset: f.step().Seconds()}
	if f.freezes() {
		setting.Frozen = float64(time.Now().UnixMicro()) / 1e6
	}
	return func() error { return clocks.set(daemon, clockSetting{}) }, clocks.set(daemon, setting)
}

// saltClocks is a folder with brine_clock.py, and the file that it reads for each of real Salt's daemons.
type saltClocks struct{ dir string }

// clockSetting is the start of such a file. The byte that follows is set by the daemon.
type clockSetting struct{ Frozen, Offset float64 }

func newSaltClocks(setup *Setup) (*saltClocks, error) {
	dir, err := filepath.Abs(filepath.Join(setup.Start.Dir, "clocks"))
	if err != nil {
		return nil, err
	}
	setup.OnClose(func() { _ = os.RemoveAll(dir) })
	return &saltClocks{dir}, realsalt.WriteTree(dir, map[string]string{"sitecustomize.py": clockModule})
}

func (c *saltClocks) fileOf(daemon *target.Daemon) string { return filepath.Join(c.dir, daemon.Name) }

// fit has a daemon load the module as Python starts.
func (c *saltClocks) fit(daemon *target.Daemon) {
	// Without the file the module does not load, which set reports.
	_ = os.WriteFile(c.fileOf(daemon), make([]byte, binary.Size(clockSetting{})+1), 0o600)
	path := c.dir
	for _, entry := range daemon.Salt.Env {
		if own, ok := strings.CutPrefix(entry, "PYTHONPATH="); ok && own != "" {
			path += string(os.PathListSeparator) + own
		}
	}
	daemon.Env = append(daemon.Env, "PYTHONPATH="+path, "BRINE_CLOCK="+c.fileOf(daemon))
}

func (c *saltClocks) set(daemon *target.Daemon, setting clockSetting) error {
	file, err := os.OpenFile(c.fileOf(daemon), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	var inUse [1]byte
	if _, err = file.ReadAt(inUse[:], int64(binary.Size(setting))); err == nil && inUse[0] == 0 {
		err = fmt.Errorf("the Python of %s did not load brine's clock from PYTHONPATH", daemon.Name)
	} else if err == nil {
		err = binary.Write(file, binary.LittleEndian, setting)
	}
	return errors.Join(err, file.Close())
}
