//go:build long

package attached

import (
	"path/filepath"
	"strconv"
	"testing"

	"brine/internal/py/value"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/wire/crypt"
	"brine/sim/internal/deploy"
)

func TestSaltKeysGoThroughTheAPIWhereThatRotatesNothing(t *testing.T) {
	t.Parallel()
	s := site{Master: salttest.StartMaster(t, salttest.LTS, salttest.MasterOptions{API: "cherrypy", Config: value.NewMap("sharedsecret", testPassword, "rotate_aes_key", false)})}
	b := newBench(t, deploy.Flags{Master: "127.0.0.1", RetPort: s.RetPort, API: s.API.URL}, simulated())
	running := b.start(t)
	keys := map[string]string{}
	for i := range 3 {
		keys["web-"+strconv.Itoa(i)] = must(crypt.GenerateKey()).Public().PEM()
	}
	check(t, running.Admit(t.Context(), keys))
	salttest.WriteTree(t, s.PKIDir(), map[string]string{"minions/web-0": keys["web-0"], "minions_pre/web-1": keys["web-1"], "minions/web-2": keys["web-0"]})
	check(t, running.Stop())
	if left, _ := filepath.Glob(s.keyPath("minions*", "*")); len(left) != 1 || !s.has("minions", "web-2") || b.told() != "" {
		t.Errorf("only the stranger's web-2 should be left, not %v; notes: %s", left, b.told())
	}
}
