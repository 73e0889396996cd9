package grains_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"brine/internal/py/value"
	"brine/minion/internal/grains"
)

func TestRelease(t *testing.T) {
	for text, want := range map[string]string{
		"NAME=\"Ubuntu\"\nID=ubuntu\nVERSION_ID=\"22.04\"":                      "Ubuntu Debian Ubuntu-22.04 22",
		"NAME=\"Rocky Linux\"\nID=\"rocky\"\nVERSION_ID=\"9.3\"":                "Rocky RedHat Rocky Linux-9 9",
		"NAME=Homemade\nID=homemade\nID_LIKE=\"rhel fedora\"\nVERSION_ID=early": "Homemade RedHat Homemade-early None",
	} {
		g := grains.Release(text)
		if got := strings.Join([]string{g.Text("os"), g.Text("os_family"), g.Text("osfinger"), value.Str(g.Get("osmajorrelease"))}, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestABrokenGrainsFileIsAnErrorThatNamesIt(t *testing.T) {
	dir := t.TempDir()
	for _, text := range []string{"- a list", "a: [open"} {
		if err := os.WriteFile(filepath.Join(dir, "grains"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := grains.Collect(value.NewMap("id", "web", "conf_file", filepath.Join(dir, "minion")))
		if err == nil || !strings.Contains(err.Error(), filepath.Join(dir, "grains")) {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
