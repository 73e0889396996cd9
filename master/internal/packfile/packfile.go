// Package packfile reads and writes Salt's ".p" files, which hold one msgpack value each.
package packfile

import (
	"bytes"
	"fmt"
	"os"

	"brine/internal/host/atomicfile"
	"brine/internal/wire/pack"
)

// Read returns the value in a file.
func Read(path string) (any, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	v, err := pack.Decode(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return v, nil
}

// Write replaces a file with v, atomically. Only the owner may read it. A file
// that holds v already is left alone, since reading costs far less than replacing.
func Write(path string, v any) error {
	data, err := pack.Encode(v)
	if err != nil {
		return err
	}
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, data) {
		return nil
	}
	return atomicfile.Write(path, data, 0o600)
}
