package managed

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"brine/internal/py/value"
	"brine/internal/wire/pack"
)

func (d *deployment) Inventory(master int) (*value.Map, error) {
	stores, m := value.NewMap(), d.masters[master]
	if d.clustered() {
		secrets, err := d.sharedKeys()
		if err != nil {
			return nil, err
		} else if secret, up := secrets[master]; up {
			stores.Set("shared key", value.NewMap("aes", secret))
		}
	}
	accepted, err := os.ReadDir(filepath.Join(m.pkiDir, "minions"))
	if err != nil {
		return nil, err
	}
	keys, mine := value.NewMap(), value.NewMap()
	for _, entry := range accepted {
		id := entry.Name()
		key, err := os.ReadFile(filepath.Join(m.pkiDir, "minions", id))
		if err != nil {
			return nil, err
		}
		keys.Set(id, strings.TrimSpace(string(key)))
		data, err := readMine(m.daemon.Root.CacheDir(), id)
		if err != nil {
			return nil, err
		}
		if data.Len() > 0 {
			mine.Set(id, data)
		}
	}
	return stores.Set("keys", keys).Set("mine", mine), nil
}

// readMine knows the layout of 3008 and that of earlier releases.
func readMine(cacheDir, id string) (*value.Map, error) {
	for _, path := range []string{filepath.Join(cacheDir, "mine", id+".p"), filepath.Join(cacheDir, "minions", id, "mine.p")} {
		data, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return nil, err
		}
		return pack.DecodeMap(data)
	}
	return nil, nil
}
