package managed

import (
	"cmp"
	"crypto/rand"
	"os"
	"path/filepath"
)

func (d *deployment) addedFiles() string  { return filepath.Join(d.dir, "added-files") }
func (d *deployment) addedPillar() string { return filepath.Join(d.dir, "added-pillar") }

func (d *deployment) EditFile(path, content string) error {
	if path = filepath.Join(d.addedFiles(), path); content == "" {
		return os.RemoveAll(path)
	}
	return d.replace(path, content)
}

func (d *deployment) EditPillar(name, text string) (string, error) {
	path := filepath.Join(d.addedPillar(), name+".sls")
	return path, d.replace(path, text)
}

// replace writes outside the tree first, where a master cannot list the draft.
func (d *deployment) replace(path, content string) error {
	draft := filepath.Join(d.dir, rand.Text())
	return cmp.Or(os.WriteFile(draft, []byte(content), 0o644), os.Rename(draft, path))
}
