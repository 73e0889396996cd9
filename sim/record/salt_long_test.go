//go:build long

package record

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"brine/internal/salt/realsalt/salttest"
)

func TestSaltIsRecordedFromItsSocketItsAPIAndSavedEvents(t *testing.T) {
	master := salttest.StartMaster(t, salttest.LTS, salttest.MasterOptions{API: "cherrypy"})
	master.StartMinion(t, salttest.LTS, "secret-host", nil)
	dir := t.TempDir()
	credentials := []string{"SALTAPI_USER=" + master.API.Username, "SALTAPI_PASS=" + master.API.Password, "SALTAPI_EAUTH=" + master.API.Eauth}
	var recorders []*salttest.Daemon
	for flag, source := range map[string]string{"master-config": master.ConfigDir(), "api": master.API.URL} {
		recorder := salttest.Start(t, credentials, salttest.Brine(t), "record", "--"+flag, source, "--out", filepath.Join(dir, flag))
		recorder.Await(t, "the recorder", func() bool { return strings.Contains(recorder.Log(), "Listening") })
		recorders = append(recorders, recorder)
	}
	printer := salttest.Start(t, master.Install.Env, master.Install.Command("salt-run", "-c", master.ConfigDir(), "state.event", "pretty=True")...)
	printer.Await(t, "a printed return", func() bool {
		master.Salt(t, "*", "test.echo", "secret-text")
		return strings.Contains(printer.Log(), "/new\t") && strings.Contains(printer.Log(), "/ret/")
	})
	for _, recorder := range recorders {
		if err := recorder.Signal(syscall.SIGINT); err != nil {
			t.Fatal(err)
		}
		if <-recorder.Done(); recorder.Exit().Code != 0 {
			t.Errorf("%v: %s", recorder.Exit(), recorder.Log())
		}
	}
	t.Log(salttest.Run(t, nil, salttest.Brine(t), "record", "--events", printer.LogFile, "--out", filepath.Join(dir, "events")))
	for _, name := range []string{"master-config", "api", "events"} {
		text, err := os.ReadFile(filepath.Join(dir, name))
		if got := string(text); err != nil || strings.Contains(got, "secret") || !strings.Contains(got, "count: 1\n") || !strings.Contains(got, "size: 11B") {
			t.Errorf("from %s: %v:\n%s", name, err, text)
		}
	}
}
