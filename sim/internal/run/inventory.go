package run

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"brine/internal/py/value"
	"brine/internal/wire/pack"
	"brine/sim/history"
	"brine/sim/internal/marker"
	"brine/sim/internal/target"
)

// takeInventory records digests of the accepted keys and of the mine, as they are on a master's disk.
func takeInventory(master *target.Master, recorder *history.Recorder) error {
	root := master.Daemon.Root
	accepted, err := os.ReadDir(filepath.Join(root.PKIDir(), "minions"))
	if err != nil {
		return err
	}
	keys, mine := value.NewMap(), value.NewMap()
	for _, entry := range accepted {
		id := entry.Name()
		key, err := os.ReadFile(filepath.Join(root.PKIDir(), "minions", id))
		if err != nil {
			return err
		}
		keys.Set(id, strings.TrimSpace(string(key)))
		data, err := readMine(root.CacheDir(), id)
		if err != nil {
			return err
		}
		if data.Len() > 0 {
			mine.Set(id, data)
		}
	}
	for name, held := range value.NewMap("keys", keys, "mine", mine).Named() {
		recorder.Record(history.Record{Kind: history.Inventory, Master: master.Index, Name: name, Payload: marker.Digest(held), Count: int64(held.(*value.Map).Len())})
	}
	return nil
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
