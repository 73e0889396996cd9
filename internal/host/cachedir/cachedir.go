// Package cachedir locates what brine keeps between runs.
package cachedir

import (
	"fmt"
	"os"
	"path/filepath"
)

// Variable names the environment variable that moves the cache.
const Variable = "BRINE_CACHE_DIR"

// Dir returns the absolute path of a folder in brine's cache, and creates it.
// The cache is $BRINE_CACHE_DIR, or else "brine" in the user's cache folder.
// Only its owner may enter it, because it holds private keys.
func Dir(elem ...string) (string, error) {
	root := os.Getenv(Variable)
	if root == "" {
		base, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("no folder for brine's cache (set %s): %w", Variable, err)
		}
		root = filepath.Join(base, "brine")
	}
	dir, err := filepath.Abs(filepath.Join(root, filepath.Join(elem...)))
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return "", fmt.Errorf("cannot use brine's cache (%s moves it): %w", Variable, err)
	}
	return dir, nil
}
