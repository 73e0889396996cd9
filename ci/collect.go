package ci

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"brine/internal/exit"
	"brine/internal/host/atomicfile"
	"brine/reports"
	"brine/scenarios"
)

const (
	outcomeFile   = "outcome.json"
	outcomeFormat = 1
)

type storedOutcome struct {
	Format int `json:"format"`
	reports.Case
}

func saveOutcome(dir string, outcome reports.Case) error {
	if len(outcome.Runs) == 0 && outcome.Status != reports.LeftOut {
		return nil
	}
	data, err := json.MarshalIndent(storedOutcome{outcomeFormat, outcome}, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(dir, outcome.Name), 0o755); err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, outcome.Name, outcomeFile), append(data, '\n'), 0o644)
}

// Collect gathers the outcomes that earlier calls of Run, such as one for each shard, left in dir.
// A case that has none counts as not run.
func Collect(suite *scenarios.Suite, dir string) (*reports.Suite, error) {
	collected := &reports.Suite{Name: suite.Name, Summary: suite.Summary}
	for _, c := range suite.Cases {
		stored, err := loadOutcome(filepath.Join(dir, c.Name, outcomeFile))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			stored.Case = reports.Case{Name: c.Name, Expected: expectation(c)}
			conclude(&stored.Case, 1)
		case err != nil:
			return nil, exit.Badf("case %s: %w", c.Name, err)
		case stored.Expected != expectation(c):
			return nil, exit.Badf("case %s was run expecting %q, and the suite now expects %q", c.Name, stored.Expected, expectation(c))
		}
		collected.Cases = append(collected.Cases, stored.Case)
	}
	return collected, nil
}

func loadOutcome(path string) (stored storedOutcome, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return stored, err
	}
	if err := json.Unmarshal(data, &stored); err != nil {
		return stored, fmt.Errorf("%s: %w", path, err)
	}
	if stored.Format != outcomeFormat {
		return stored, fmt.Errorf("%s has format %d, and this release of brine reads format %d", path, stored.Format, outcomeFormat)
	}
	return stored, nil
}
