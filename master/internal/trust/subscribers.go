package trust

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"brine/internal/host/atomicfile"
	"brine/internal/py/value"
	"brine/internal/wire/crypt"
	"brine/internal/wire/pack"
)

// keptSharedKeys is how many restarts and rotations a TCP minion may sit out.
//
// Such a minion registers for publishes under whatever shared key it has, and
// nothing tells it if the master could not read that. It would get no job aimed
// at it by name, and so never learn of the new key. A former key therefore stays
// good for a registration, which the minion's tok proves, and for nothing else.
const keptSharedKeys = 32

func (a *Authority) sharedKeysFile() string { return filepath.Join(a.config.SessionDir, ".shared") }

// formerKeys returns the shared keys so far, newest first.
func (a *Authority) formerKeys() (former []*crypt.Key) {
	if shared := a.shared.Load(); shared != nil {
		return shared.lineage
	}
	stored, _ := os.ReadFile(a.sharedKeysFile())
	for _, text := range strings.Fields(string(stored)) {
		if key, err := crypt.ParseKey(text); err == nil {
			former = append(former, key)
		}
	}
	return former
}

// extendLineage returns the keys that may seal a registration once key is the shared one.
func (a *Authority) extendLineage(key *crypt.Key) []*crypt.Key {
	lineage := slices.Concat([]*crypt.Key{key}, a.formerKeys())
	lineage = lineage[:min(len(lineage), keptSharedKeys)]
	var text []byte
	for _, key := range lineage {
		text = append(text, key.Secret()+"\n"...)
	}
	// A full disk must not keep a revoked minion's key alive.
	if err := atomicfile.Write(a.sharedKeysFile(), text, 0o600); err != nil {
		a.config.Log.Error("Cannot note the new shared key", "error", err)
	}
	return lineage
}

// Identify returns the minion that a TCP subscriber's registration proves it to be.
func (a *Authority) Identify(registration []byte) (id string, ok bool) {
	envelope, _ := pack.DecodeMap(registration)
	var load *value.Map
	for _, key := range a.formerKeys() {
		if opened, err := key.Open([]byte(envelope.Text("load")), ""); err == nil {
			load, _ = opened.(*value.Map)
			break
		}
	}
	member, err := a.members.find(load.Text("id"))
	if err != nil || !member.owns(load.Text("tok")) {
		a.config.Log.Warn("A subscriber did not prove its id, and gets no job aimed at it by name", "id", load.Text("id"))
		return "", false
	}
	return load.Text("id"), true
}
