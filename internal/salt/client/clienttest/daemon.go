package clienttest

import (
	"testing"
	"time"

	"brine/internal/salt/client"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/salt/saltconf"
)

// Of returns a client of a master that has started. It waits long, and sends no
// saltutil.find_job while it does.
func Of(t testing.TB, master *salttest.Master) *client.Client {
	t.Helper()
	config, err := saltconf.Load(master.ConfigDir(), saltconf.Master)
	if err != nil {
		t.Fatal(err)
	}
	options := client.FromConfig(config)
	options.Timeout, options.RequestTimeout = salttest.Patience, salttest.Patience
	local := client.New(options)
	t.Cleanup(local.Close)
	return local
}

// Run returns a job's returns by minion, and fails the test unless every target answers.
func Run(t testing.TB, local *client.Client, job client.Job) map[string]client.Return {
	t.Helper()
	returns := map[string]client.Return{}
	outcome, err := local.Run(t.Context(), job, func(r client.Return) { returns[r.Minion] = r })
	if err != nil || len(outcome.Silent) > 0 {
		t.Fatalf("%s: %v; silent: %v", job.Function, err, outcome.Silent)
	}
	return returns
}

// AwaitPing pings until a minion answers.
func AwaitPing(t testing.TB, local *client.Client, id string) {
	t.Helper()
	salttest.Eventually(t, id+" to answer a ping", func() bool { return Pings(t, local, id) })
}

// Pings reports whether a minion answers one ping within a second.
func Pings(t testing.TB, local *client.Client, id string) (answered bool) {
	job := client.Job{Target: id, Function: "test.ping", MaxWait: time.Second}
	_, _ = local.Run(t.Context(), job, func(r client.Return) { answered = answered || r.Value == true })
	return answered
}
