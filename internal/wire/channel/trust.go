package channel

import (
	"crypto"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync/atomic"

	"brine/internal/host/atomicfile"
	"brine/internal/py/value"
	"brine/internal/wire/crypt"
)

// Trust decides which masters a minion believes. The zero Trust pins, in
// memory, the first key that it meets.
type Trust struct {
	// Path is the file that keeps the pinned key, if any.
	Path string
	// Finger is Salt's master_finger, made with FingerHash.
	Finger     string
	FingerHash crypto.Hash
	// Signer, if set, must have signed the master's key, which may then change.
	Signer *crypt.PublicKey

	pinned atomic.Pointer[crypt.PublicKey]
}

// Load reads the key in Path, if the file exists.
func (t *Trust) Load() error {
	text, err := os.ReadFile(t.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	key, err := crypt.ParsePublicKey(string(text))
	if err != nil {
		return fmt.Errorf("%s: %w", t.Path, err)
	}
	t.pinned.Store(key)
	return nil
}

func (t *Trust) pinnedKey() *crypt.PublicKey { return t.pinned.Load() }

func (t *Trust) check(master *crypt.PublicKey, reply *value.Map, signing crypt.Signing) error {
	if t.Finger != "" {
		if found := crypt.Fingerprint(master.PEM(), t.FingerHash); !strings.EqualFold(found, t.Finger) {
			return fmt.Errorf("%w: its fingerprint is %s, and master_finger is %s", ErrUntrusted, found, t.Finger)
		}
	}
	if t.Signer != nil {
		signature, _ := base64.StdEncoding.DecodeString(reply.Text("pub_sig"))
		if t.Signer.Verify(signing, []byte(reply.Text("pub_key")), signature) != nil {
			return fmt.Errorf("%w: verify_master_pubkey_sign is on, and its key has no valid signature", ErrUntrusted)
		}
		return nil
	}
	if pinned := t.pinnedKey(); pinned != nil && !pinned.Equal(master) {
		return t.changed()
	}
	return nil
}

func (t *Trust) changed() error {
	if t.Path == "" {
		return fmt.Errorf("%w: its key is not the one first seen", ErrUntrusted)
	}
	return fmt.Errorf("%w: its key is not the one in %s; if the key was meant to change, remove that file and restart", ErrUntrusted, t.Path)
}

// pin keeps a key that has passed check. Of two masters that answer a new
// minion at once with different keys, only one is believed.
func (t *Trust) pin(master *crypt.PublicKey) error {
	if !t.pinned.CompareAndSwap(nil, master) {
		if t.Signer == nil && !t.pinnedKey().Equal(master) {
			return t.changed()
		}
		return nil
	}
	if t.Path == "" {
		return nil
	}
	return atomicfile.WriteSynced(t.Path, []byte(master.PEM()), 0o644)
}
