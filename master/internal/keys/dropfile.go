package keys

import (
	"os"
	"path/filepath"

	"brine/internal/host/atomicfile"
)

// dropfile is how salt-key asks a master to change its shared key.
const dropfile = ".dfn"

// RequestRotation asks the master that owns cacheDir to change its shared key.
// Salt from 3007 obeys only if the request bears its id.
func RequestRotation(cacheDir, masterID string) error {
	return atomicfile.Write(filepath.Join(cacheDir, dropfile), []byte(masterID), 0o400)
}

// TakeRotationRequest reports whether a rotation was asked for, and clears the
// request. The id in it matters only to clusters, which share one cache.
func TakeRotationRequest(cacheDir string) bool {
	path := filepath.Join(cacheDir, dropfile)
	info, err := os.Stat(path)
	return err == nil && info.Mode() == 0o400 && os.Remove(path) == nil
}
