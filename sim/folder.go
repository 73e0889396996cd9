package sim

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"brine/internal/exit"
	"brine/scenarios"
	"brine/sim/history"
	"brine/sim/result"
)

// runsFolder holds the runs that were given no folder.
const runsFolder = "brine-runs"

// runEntries are all that a run may put in its folder.
var runEntries = []string{history.FileName, history.RestName, ScenarioFile, result.FileName, "report.html", "logs", "daemons"}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// runFolder is a folder that one run has to itself.
type runFolder struct {
	path    string
	history io.WriteCloser
}

// claimFolder never writes over anything: creating the history is what claims the folder.
func claimFolder(dir string, scenario *scenarios.Scenario) (*runFolder, error) {
	var err error
	if dir == "" {
		dir, err = newFolder(scenario.Name)
	} else {
		err = os.MkdirAll(dir, 0o755)
	}
	if err != nil {
		return nil, fmt.Errorf("making the run's folder: %w", err)
	}
	for _, name := range runEntries {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return nil, exit.Badf("%s already holds %s, and brine does not write over it; give --out another folder", dir, name)
		}
	}
	folder := &runFolder{path: dir}
	if folder.history, err = history.Create(dir); err != nil {
		return nil, fmt.Errorf("starting the history: %w", err)
	}
	if err := os.WriteFile(folder.scenarioPath(), scenario.YAML(), 0o644); err != nil {
		folder.discard()
		return nil, fmt.Errorf("saving the scenario: %w", err)
	}
	return folder, nil
}

func newFolder(name string) (string, error) {
	const longestName, mostAtOnce = 60, 1000
	if err := os.MkdirAll(runsFolder, 0o755); err != nil {
		return "", err
	}
	name = unsafeInName.ReplaceAllString(name, "_")
	base := filepath.Join(runsFolder, name[:min(len(name), longestName)]+time.Now().Format("-20060102-150405"))
	dir, err := base, os.Mkdir(base, 0o755)
	for n := 2; errors.Is(err, fs.ErrExist) && n <= mostAtOnce; n++ {
		dir = fmt.Sprintf("%s-%d", base, n)
		err = os.Mkdir(dir, 0o755)
	}
	return dir, err
}

func (f *runFolder) scenarioPath() string { return filepath.Join(f.path, ScenarioFile) }

// discard takes back what a refused run put there, and the folder if that leaves it empty.
func (f *runFolder) discard() {
	f.history.Close()
	for _, name := range runEntries {
		_ = os.RemoveAll(filepath.Join(f.path, name))
	}
	_ = os.Remove(f.path)
}
