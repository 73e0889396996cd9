package fault

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"brine/internal/control"
	"brine/internal/py/value"
	"brine/internal/wire/pack"
	"brine/scenarios"
	"brine/sim/internal/daemon"
	"brine/sim/internal/deploy"
)

// tornProcFile plants what a job leaves that is killed, or runs out of disk, as it writes its proc file.
type tornProcFile struct{ minionScope }

func newTornProcFile() any { return &tornProcFile{} }

func (*tornProcFile) Needs(*scenarios.Scenario) deploy.Needs { return deploy.Need(deploy.Disrupt) }

func (f *tornProcFile) Inject(ctx context.Context, env *Env) error {
	jid := fmt.Sprintf("20000101000000%06d", env.Random.IntN(1_000_000))
	whole, err := pack.Encode(value.NewMap("jid", jid, "fun", "test.echo", "arg", []any{strings.Repeat("x", 2*control.FirstPage)}))
	if err != nil {
		return err
	}
	return f.eachMinion(env, func(minion *daemon.Daemon) error {
		path := filepath.Join(minion.ProcDir(), jid)
		// It is made outside the folder, where Salt would remove it while it is still empty.
		staged := filepath.Join(minion.Root.Dir, jid)
		if err := errors.Join(os.WriteFile(staged, whole[:control.FirstPage], 0o600), os.Rename(staged, path)); err != nil {
			return err
		}
		env.Hit(hitOn(minion, fmt.Sprintf("planted proc/%s, cut off after %d bytes", jid, control.FirstPage)))
		<-ctx.Done()
		if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
}
