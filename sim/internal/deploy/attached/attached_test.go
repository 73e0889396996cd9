package attached

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"brine/internal/exit"
	"brine/internal/py/value"
	"brine/internal/salt/apiclient"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/wire/crypt"
	"brine/sim/history"
	"brine/sim/internal/deploy"
)

const testPassword = "the-site's-password"

// TestMain sets the credentials for every test at once, since t.Setenv would keep them from running in parallel.
func TestMain(m *testing.M) {
	for name, v := range map[string]string{deploy.UserVariable: "brine", deploy.PasswordVariable: testPassword, deploy.EauthVariable: "sharedsecret"} {
		_ = os.Setenv(name, v)
	}
	os.Exit(m.Run())
}

// A site is a master in production, with one minion of its own.
type site struct {
	*salttest.Master
	ownKey string
}

func (s site) keyPath(folder, id string) string { return filepath.Join(s.PKIDir(), folder, id) }

func (s site) has(folder, id string) bool {
	_, err := os.Stat(s.keyPath(folder, id))
	return err == nil
}

// checkUndisturbed fails if the site's own key is gone, or a rotation has been asked for.
func (s site) checkUndisturbed(t *testing.T) {
	t.Helper()
	if held, _ := os.ReadFile(s.keyPath("minions", "own")); string(held) != s.ownKey {
		t.Error("the site's own key was changed")
	}
	if _, err := os.Stat(filepath.Join(s.CacheDir(), ".dfn")); err == nil {
		t.Error("the master was asked to rotate its key")
	}
}

// newMinion is a real minion that stands in for a simulated one, with its key.
func (s site) newMinion(t *testing.T, id string) (*salttest.Minion, map[string]string) {
	minion := s.NewMinion(t, s.Install.Versions.Salt, id, nil)
	check(t, os.MkdirAll(minion.PKIDir(), 0o700))
	return minion, map[string]string{id: must(crypt.LoadOrCreateKey(minion.PKIDir(), "minion", crypt.KeyBits)).Public().PEM()}
}

func checkSignsIn(t *testing.T, running deploy.Deployment, minion *salttest.Minion) {
	t.Helper()
	events := must(running.Masters()[0].Events(t.Context()))
	ctx, cancel := context.WithTimeout(t.Context(), salttest.Patience)
	defer cancel()
	context.AfterFunc(ctx, events.Close)
	minion.Start(t)
	defer minion.Kill()
	for {
		event, err := events.Next()
		check(t, err)
		if event.Tag == "salt/minion/"+minion.ID+"/start" {
			return
		}
	}
}

func checkRefusesClash(t *testing.T, s site, running deploy.Deployment, keys map[string]string) {
	t.Helper()
	err := running.Admit(t.Context(), map[string]string{"own": "another key", "web-1": keys["web-0"]})
	if exit.CodeOf(err) != exit.BadInput || !strings.Contains(err.Error(), "such as own") || s.has("minions", "web-1") {
		t.Errorf("an id that is taken gave %v", err)
	}
}

func TestSaltRunningMaster(t *testing.T) {
	t.Parallel()
	// The long loop_interval leaves a request for a rotation on the disk, to be seen.
	s := site{ownKey: must(crypt.GenerateKey()).Public().PEM(), Master: salttest.StartMaster(t, salttest.Latest, salttest.MasterOptions{
		API: "cherrypy", Config: value.NewMap("sharedsecret", testPassword, "auto_accept", false, "loop_interval", 3600),
	})}
	check(t, os.WriteFile(s.keyPath("minions", "own"), []byte(s.ownKey), 0o644))
	remote := deploy.Flags{Master: "127.0.0.1", RetPort: s.RetPort, API: s.API.URL}

	t.Run("by its configuration", func(t *testing.T) {
		b := newBench(t, deploy.Flags{MasterConfig: s.ConfigDir()}, simulated())
		running := b.start(t)
		minion, keys := s.newMinion(t, "web-0")
		checkRefusesClash(t, s, running, keys)
		check(t, running.Admit(t.Context(), keys))
		checkSignsIn(t, running, minion)
		check(t, running.Stop())
		s.checkUndisturbed(t)
		if left, _ := filepath.Glob(filepath.Join(s.Dir, "*", "*", "web-0*")); len(left) > 0 {
			t.Errorf("the master still has %v", left)
		}
		if offer := must(b.target.Offer(b.order.Scenario)); offer.Has(deploy.Disrupt) || offer.Workers != 3 || len(b.recorded(history.Sampled, "master-0")) == 0 {
			t.Errorf("the target offers %+v, or was not sampled", offer)
		}
	})

	t.Run("by its API", func(t *testing.T) {
		b := newBench(t, remote, simulated())
		running := b.start(t)
		minion, keys := s.newMinion(t, "web-0")
		checkRefusesClash(t, s, running, keys)
		keys["web-1"] = keys["web-0"]
		check(t, running.Admit(t.Context(), keys))
		// Someone else's minion takes one of the run's ids.
		check(t, os.WriteFile(s.keyPath("minions_pre", "web-1"), []byte(s.ownKey), 0o644))
		checkSignsIn(t, running, minion)
		check(t, running.Stop())
		s.checkUndisturbed(t)
		if !s.has("minions_pre", "web-1") || !s.has("minions", "web-0") || !strings.Contains(b.told(), "--rotate-aes-key=False --delete 'web-0'") {
			t.Fatalf("a key was moved, or the command is not in %q", b.told())
		}

		env := append([]string{"PATH=" + s.Install.Dir + "/bin:" + os.Getenv("PATH"), "SALT_CONFIG_DIR=" + s.ConfigDir()}, s.Install.Env...)
		if result := salttest.Run(t, env, "sh", filepath.Join(b.order.Dir, addedKeysFile)); s.has("minions", "web-0") {
			t.Errorf("the printed command left the key: %v", result)
		}
		s.checkUndisturbed(t)
	})

	t.Run("with a wrong password", func(t *testing.T) {
		b := newBench(t, remote, simulated())
		b.target.(*target).api = must(apiclient.New(apiclient.Options{URL: s.API.URL, Eauth: s.API.Eauth, Username: s.API.Username, Password: "not-the-password"}))
		if _, err := b.target.Start(t.Context(), b.order); err == nil || !strings.Contains(err.Error(), "logging in") || strings.Contains(err.Error(), "not-the-password") {
			t.Errorf("err = %v", err)
		}
	})
}

func TestOnlyTheRunsOwnKeysLeaveAFolder(t *testing.T) {
	dir := t.TempDir()
	salttest.WriteTree(t, dir, map[string]string{"pki/minions/own": "theirs", "cache/minions/web-0/data.p": "", "cache/minions/web-1/data.p": ""})
	keys := &folderKeys{pki: dir + "/pki", cache: dir + "/cache", added: map[string]string{}}
	d := &deployment{target: &target{notices: io.Discard}, order: deploy.Order{Dir: t.TempDir()}, keys: keys}
	if err := d.Admit(t.Context(), map[string]string{"web-*": "a"}); exit.CodeOf(err) != exit.BadInput {
		t.Errorf("a pattern for an id gave %v", err)
	}
	check(t, d.Admit(t.Context(), map[string]string{"web-0": "a", "web-1": "b"}))
	salttest.WriteTree(t, dir, map[string]string{"pki/minions/web-1": "replaced"})
	check(t, d.removeKeys())
	want := []string{dir + "/cache/minions/web-1", dir + "/pki/minions/own", dir + "/pki/minions/web-1"}
	if left, _ := filepath.Glob(dir + "/*/minions/*"); !slices.Equal(left, want) {
		t.Errorf("left are %v", left)
	}
}
