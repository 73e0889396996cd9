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
	root := d.masters[master].daemon.Root
	accepted, err := os.ReadDir(filepath.Join(root.PKIDir(), "minions"))
	if err != nil {
		return nil, err
	}
	keys, mine := value.NewMap(), value.NewMap()
	for _, entry := range accepted {
		id := entry.Name()
		key, err := os.ReadFile(filepath.Join(root.PKIDir(), "minions", id))
		if err != nil {
			return nil, err
		}
		keys.Set(id, strings.TrimSpace(string(key)))
		data, err := readMine(root.CacheDir(), id)
		if err != nil {
			return nil, err
		}
		if data.Len() > 0 {
			mine.Set(id, data)
		}
	}
	return value.NewMap("keys", keys, "mine", mine), nil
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
