package record

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"brine/internal/host/atomicfile"
	"brine/internal/py/value"
	"brine/internal/salt/match"
	"brine/internal/salt/saltconf"
	"brine/internal/wait"
	"brine/internal/wire/pack"
)

// masterCache is the cachedir of a master on this host, or "". Before 3008 it has a folder for each minion, and from then one for each kind of data.
type masterCache string

func cacheOf(configDir string) masterCache {
	if configDir == "" {
		return ""
	}
	config, err := saltconf.LoadPath(configDir, saltconf.Master)
	if err != nil {
		return ""
	}
	return masterCache(config.CacheDir())
}

// mineUpdates are the times at which minions' mine data was stored, and its sizes.
type mineUpdates struct {
	times []time.Time
	sizes sample
}

// watchMine looks at the files each second, since an update brings no event.
func (c masterCache) watchMine() (stop func() mineUpdates) {
	var updates mineUpdates
	began, last := time.Now(), map[string]time.Time{}
	look := func() {
		dir := match.Literal(string(c))
		for _, path := range slices.Concat(match.Paths(dir+"/mine/*.p"), match.Paths(dir+"/minions/*/mine.p")) {
			if info, err := os.Stat(path); err == nil && info.ModTime().After(cmp.Or(last[path], began)) && len(updates.times) < maxJobs {
				last[path], updates.times = info.ModTime(), append(updates.times, info.ModTime())
				updates.sizes.add(float64(info.Size()))
			}
		}
	}
	if c == "" {
		return func() mineUpdates { return updates }
	}
	stopLooking := wait.Every(time.Second, look)
	return func() mineUpdates {
		stopLooking()
		return updates
	}
}

func (c masterCache) grainsOf(id string) *value.Map {
	read := func(path ...string) *value.Map {
		data, _ := os.ReadFile(filepath.Join(string(c), filepath.Join(path...)))
		decoded, _ := pack.DecodeMap(data)
		return decoded
	}
	if id != filepath.Base(id) {
		return nil
	}
	return cmp.Or(read("grains", id+".p"), read("minions", id, "data.p").Map("grains"))
}

// saveGrains writes an inventory that only its owner can read.
func (c masterCache) saveGrains(path string, minions map[string]bool) error {
	inventory := value.NewMap()
	for _, id := range slices.Sorted(maps.Keys(minions)) {
		grains := c.grainsOf(id)
		if grains == nil {
			return fmt.Errorf("the master's cache, %s, has no grains of %s; give --inventory", c, id)
		}
		inventory.Set(id, grains)
	}
	text, err := value.ToJSON(inventory)
	if err == nil {
		err = atomicfile.Write(path, text, 0o600)
	}
	return err
}
