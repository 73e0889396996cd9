package managed

import (
	"context"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"brine/internal/control"
	"brine/internal/salt/realsalt"
	"brine/sim/history"
	"brine/sim/internal/daemon"
	"brine/sim/internal/deploy"
)

//go:embed python/brine_clock.py
var clockModule string

// clockSetting is the start of the file that brine_clock.py reads. The byte that follows is set by the daemon.
type clockSetting struct{ Frozen, Offset float64 }

func (d *deployment) clockFile(of *daemon.Daemon) string {
	return filepath.Join(d.dir, "clocks", of.Name)
}

// fitClock has one of real Salt's daemons load the module as Python starts.
func (d *deployment) fitClock(of *daemon.Daemon) error {
	dir := filepath.Dir(d.clockFile(of))
	path := dir
	for _, entry := range of.Env {
		if own, ok := strings.CutPrefix(entry, "PYTHONPATH="); ok && own != "" {
			path += string(os.PathListSeparator) + own
		}
	}
	of.Env = append(of.Env, "PYTHONPATH="+path, "BRINE_CLOCK="+d.clockFile(of))
	return realsalt.WriteTree(dir, map[string]string{"sitecustomize.py": clockModule, of.Name: string(make([]byte, binary.Size(clockSetting{})+1))})
}

func (d *deployment) SetClock(of *daemon.Daemon, step time.Duration, turn deploy.Turn) (setRight func() error, _ error) {
	if socket := d.masters[of.Master].control; of.Role == history.RoleMaster && socket != "" {
		return setBuiltinClock(of, socket, step, turn)
	}
	setting := clockSetting{Offset: step.Seconds()}
	if step == 0 {
		setting.Frozen = float64(time.Now().UnixMicro()) / 1e6
	}
	return func() error { return d.writeClock(of, clockSetting{}) }, d.writeClock(of, setting)
}

// setBuiltinClock waits its turn with the master, which may be frozen. One that has restarted has the right time already.
func setBuiltinClock(of *daemon.Daemon, socket control.Client, step time.Duration, turn deploy.Turn) (setRight func() error, _ error) {
	tell := func(send func(context.Context) error) (bool, error) {
		return turn(func() error {
			ctx, cancel := context.WithTimeout(context.Background(), commandPatience)
			defer cancel()
			return send(ctx)
		})
	}
	upset := socket.FreezeClock
	if step != 0 {
		upset = func(ctx context.Context) error { return socket.StepClock(ctx, step) }
	}
	told, err := tell(upset)
	if !told {
		err = fmt.Errorf("%s: %w", of.Name, daemon.ErrDown)
	}
	return func() error {
		_, err := tell(socket.ResetClock)
		return err
	}, err
}

func (d *deployment) writeClock(of *daemon.Daemon, setting clockSetting) error {
	file, err := os.OpenFile(d.clockFile(of), os.O_RDWR, 0)
	if err != nil {
		return err
	}
	var inUse [1]byte
	if _, err = file.ReadAt(inUse[:], int64(binary.Size(setting))); err == nil && inUse[0] == 0 {
		err = fmt.Errorf("the Python of %s did not load brine's clock from PYTHONPATH", of.Name)
	} else if err == nil {
		err = binary.Write(file, binary.LittleEndian, setting)
	}
	return errors.Join(err, file.Close())
}
