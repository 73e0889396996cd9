package keys_test

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"brine/master/internal/keys"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// storeWith holds keys of the id web.
func storeWith(t *testing.T, held map[keys.State]string) (store *keys.Store, dir string) {
	t.Helper()
	dir = t.TempDir()
	store, err := keys.Open(dir)
	check(t, err)
	for state, pem := range held {
		check(t, store.Write(state, "web", pem))
	}
	return store, dir
}

func expectHeld(t *testing.T, store *keys.Store, want map[keys.State]string) {
	t.Helper()
	for _, state := range keys.States() {
		if got, _ := store.Read(state, "web"); got != want[state] {
			t.Errorf("%s holds %q, want %q", state, got, want[state])
		}
	}
}

type policy struct{ rejects, accepts bool }

func (p policy) Rejects(string) bool { return p.rejects }
func (p policy) Accepts(string) bool { return p.accepts }

func TestAnOfferedKeyNeverDisplacesAnother(t *testing.T) {
	type held = map[keys.State]string
	accepts := policy{accepts: true}
	for name, c := range map[string]struct {
		before held
		policy policy
		want   keys.State
		after  held
	}{
		"new":                    {nil, policy{}, keys.Pending, held{keys.Pending: "mine"}},
		"new and wanted":         {nil, accepts, keys.Accepted, held{keys.Accepted: "mine"}},
		"on both lists":          {nil, policy{true, true}, keys.Rejected, held{keys.Rejected: "mine"}},
		"pending and now wanted": {held{keys.Pending: "mine"}, accepts, keys.Accepted, held{keys.Accepted: "mine"}},
		"accepted before":        {held{keys.Accepted: "mine\r\n"}, policy{rejects: true}, keys.Accepted, held{keys.Accepted: "mine\r\n"}},
		"rejected before":        {held{keys.Rejected: "other"}, accepts, keys.Rejected, held{keys.Rejected: "other"}},
		"another is accepted":    {held{keys.Accepted: "other"}, accepts, keys.Denied, held{keys.Accepted: "other", keys.Denied: "mine"}},
		"another is pending":     {held{keys.Pending: "other"}, accepts, keys.Denied, held{keys.Pending: "other", keys.Denied: "mine"}},
	} {
		t.Run(name, func(t *testing.T) {
			store, _ := storeWith(t, c.before)
			if got, err := store.Admit("web", "mine", c.policy); got != c.want || err != nil {
				t.Errorf("got %q, %v", got, err)
			}
			expectHeld(t, store, c.after)
		})
	}
}

func TestADecisionLeavesAnIDOneKey(t *testing.T) {
	store, _ := storeWith(t, map[keys.State]string{keys.Accepted: "old", keys.Pending: "waiting", keys.Denied: "new"})
	check(t, store.Decide("web", keys.Denied, keys.Accepted))
	expectHeld(t, store, map[keys.State]string{keys.Accepted: "new"})
	if err := store.Decide("web", keys.Pending, keys.Rejected); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("moving a key that is not there: %v", err)
	}
	expectHeld(t, store, map[keys.State]string{keys.Accepted: "new"})
	check(t, store.Decide("web", keys.Accepted, keys.Rejected))
	check(t, store.Replace("web", "newer"))
	expectHeld(t, store, map[keys.State]string{keys.Accepted: "newer"})
}

func TestAnIDThatCannotNameAFileIsRefused(t *testing.T) {
	store, _ := storeWith(t, nil)
	for _, id := range []string{"", ".hidden", "..", "../master.pem", "a/b", `a\b`, "a\nb", "a\x00", "\xff", strings.Repeat("a", 251)} {
		if _, err := store.Admit(id, "key", policy{accepts: true}); err == nil || keys.ValidID(id) || store.Known(id) {
			t.Errorf("%q was taken", id)
		}
	}
	for _, id := range []string{"web-1.example.com", "é ü", "*", strings.Repeat("a", 250)} {
		if state, err := store.Admit(id, "key", policy{}); state != keys.Pending || err != nil {
			t.Errorf("%q: %q, %v", id, state, err)
		}
	}
}

func TestListingsFollowTheFolder(t *testing.T) {
	store, dir := storeWith(t, map[keys.State]string{keys.Accepted: "key"})
	folder, earlier := filepath.Join(dir, string(keys.Accepted)), time.Now().Add(-time.Hour)
	check(t, errors.Join(os.WriteFile(folder+"/.swap", nil, 0o600), os.Mkdir(folder+"/folder", 0o700), os.Chtimes(folder, earlier, earlier)))
	want := []string{"web"}
	for _, added := range []string{"Db", "app"} {
		if got, err := store.AcceptedIDs(); !slices.Equal(got, want) || err != nil {
			t.Errorf("got %q, %v, want %q", got, err, want)
		}
		check(t, os.WriteFile(filepath.Join(folder, added), nil, 0o600))
		want = slices.Insert(want, 0, added)
	}
	if got, err := store.AcceptedIDs(); !slices.Equal(got, want) || err != nil {
		t.Errorf("got %q, %v, want %q", got, err, want)
	}
}

func TestListsOfIDs(t *testing.T) {
	_, dir := storeWith(t, nil)
	list := filepath.Join(dir, "list")
	check(t, os.WriteFile(list, []byte("\ufeffweb*\r\n# app\r\n\r\n  db[0-9]+  \r\n"), 0o600))
	auto := keys.Auto{SignFile: list, RejectFile: list, PKIDir: dir, Log: slog.New(slog.DiscardHandler)}
	for id, want := range map[string]bool{"web1": true, "db12": true, "db1x": false, "# app": false, "myweb": false} {
		if auto.Accepts(id) != want || auto.Rejects(id) != want {
			t.Errorf("%s: want %v", id, want)
		}
	}
	if check(t, os.Chmod(list, 0o620)); auto.Accepts("web1") || !auto.Rejects("web1") {
		t.Error("a list that others may write should reject, and not accept")
	}
	if auto.AcceptAll, auto.RejectFile = true, dir; auto.Accepts("web1") {
		t.Error("a key was accepted while the list of rejects was unreadable")
	}
}

func TestAnAutosignFileWorksOnceWhileFresh(t *testing.T) {
	_, dir := storeWith(t, nil)
	auto := keys.Auto{PKIDir: dir, TicketLife: time.Hour}
	for age, want := range map[time.Duration]string{0: "true false", 2 * time.Hour: "false false"} {
		path, made := filepath.Join(dir, "minions_autosign", "web"), time.Now().Add(-age)
		check(t, errors.Join(os.WriteFile(path, nil, 0o600), os.Chtimes(path, made, made)))
		if got := fmt.Sprint(auto.Accepts("web"), auto.Accepts("web")); got != want {
			t.Errorf("at an age of %v: %s", age, got)
		}
	}
}

func TestARotationRequestCountsOnceAndOnlyWithSaltsMode(t *testing.T) {
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, ".dfn"), nil, 0o600))
	writable := keys.TakeRotationRequest(dir)
	check(t, keys.RequestRotation(dir, "master"))
	if first, second := keys.TakeRotationRequest(dir), keys.TakeRotationRequest(dir); writable || !first || second {
		t.Errorf("got %v, %v, %v", writable, first, second)
	}
}
