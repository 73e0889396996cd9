package minion_test

import (
	"context"
	"errors"
	"net"
	"os"
	"testing"

	"brine/internal/salt/realsalt/salttest"
	"brine/internal/wire/channel"
	"brine/master"
	"brine/minion"
)

// The release that first wrote format 1 left the keys under testdata/format1, after the minion web had
// signed in once. They guard nothing, and are never written again.
func TestStoredKeysLetAMinionInAndPinItsMaster(t *testing.T) {
	for masterKeys, want := range map[string]error{"testdata/format1/master": nil, t.TempDir(): channel.ErrUntrusted} {
		dir := salttest.TempDir(t)
		if err := errors.Join(os.CopyFS(dir+"/master", os.DirFS(masterKeys)), os.CopyFS(dir+"/minion", os.DirFS("testdata/format1/minion"))); err != nil {
			t.Fatal(err)
		}
		masterConfig, err := master.LoadConfig("", map[string]any{
			"root_dir": dir, "pki_dir": "master", "interface": "127.0.0.1", "ret_port": 0, "publish_port": 0, "auto_accept": want != nil,
		})
		if err != nil {
			t.Fatal(err)
		}
		running, err := master.Start(master.Options{Config: masterConfig})
		if err != nil {
			t.Fatal(err)
		}
		defer running.Close()
		config, err := minion.LoadConfig("", map[string]any{
			"root_dir": dir, "pki_dir": "minion", "id": "web", "master": "127.0.0.1", "master_port": running.RequestAddr().(*net.TCPAddr).Port,
		})
		if err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithTimeout(t.Context(), salttest.Patience)
		defer cancel()
		if answer, err := minion.Call(ctx, config, minion.Invocation{Function: "test.ping"}); !errors.Is(err, want) || want == nil && answer.Return != true {
			t.Errorf("with the master's keys from %s: got %v, %v", masterKeys, answer.Return, err)
		}
	}
}
