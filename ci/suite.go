// Package ci runs suites: many scenarios, each on a target and with an expected verdict.
package ci

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"brine/internal/exit"
	"brine/internal/salt/realsalt"
	"brine/internal/suggest"
	"brine/scenarios"
	"brine/sim"
)

//go:embed gate.yaml quick.yaml regression.yaml field-bugs.yaml
var builtIn embed.FS

// readLimit is above what the parser takes, so that it is the parser that words the refusal.
const readLimit = 16 << 20

// Suites lists the names of the built-in suites.
func Suites() []string { return []string{"gate", "quick", "regression", "field-bugs"} }

// Filter chooses among a suite's cases. The zero Filter keeps them all.
type Filter struct {
	// Names are globs, of which a case must match one.
	Names []string
	// A case must have all of Tags, and none of SkipTags.
	Tags, SkipTags []string
	// Shard, counting from 1, takes every Shards-th of the cases that remain.
	Shard, Shards int
}

// Load reads the built-in suite of that name, or else the file at that path, and keeps the cases that the filter chooses.
func Load(nameOrPath string, filter Filter) (*scenarios.Suite, error) {
	data, err := readSuite(nameOrPath)
	if err != nil {
		return nil, err
	}
	suite, err := scenarios.ParseSuite(nameOrPath, data)
	if err != nil {
		return nil, err
	}
	if suite.Cases, err = filter.apply(suite.Cases); err != nil {
		return nil, exit.Badf("%s: %w", nameOrPath, err)
	}
	for i := range suite.Cases {
		anchor(&suite.Cases[i], filepath.Dir(nameOrPath))
	}
	return suite, nil
}

func readSuite(nameOrPath string) ([]byte, error) {
	if data, err := builtIn.ReadFile(nameOrPath + ".yaml"); err == nil {
		return data, nil
	}
	file, err := os.Open(nameOrPath)
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(nameOrPath, "./") {
		return nil, exit.Badf("%s", suggest.Unknown("suite", nameOrPath, Suites()))
	}
	if err != nil {
		return nil, exit.Badf("reading the suite: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, readLimit))
	if err != nil {
		return nil, exit.Badf("reading the suite: %w", err)
	}
	return data, nil
}

// anchor makes a case's paths, which are relative to its suite, good from the working folder.
func anchor(c *scenarios.Case, dir string) {
	move := func(name *string) {
		if filepath.IsAbs(*name) {
			return
		}
		if *name = filepath.Join(dir, *name); !filepath.IsAbs(*name) {
			*name = "./" + *name
		}
	}
	if strings.ContainsAny(c.Scenario, "./") {
		move(&c.Scenario)
	}
	for _, salt := range []*string{&c.Salt, &c.SaltMaster, &c.SaltMinion} {
		if info, err := os.Stat(filepath.Join(dir, *salt)); strings.Contains(*salt, "/") || (*salt != "" && err == nil && info.IsDir() && !isRelease(*salt)) {
			move(salt)
		}
	}
}

func isRelease(name string) bool {
	_, err := realsalt.ParseRelease(name)
	return err == nil
}

func (f Filter) apply(cases []scenarios.Case) ([]scenarios.Case, error) {
	if err := f.checkWords(cases); err != nil {
		return nil, err
	}
	cases = slices.DeleteFunc(cases, func(c scenarios.Case) bool { return !f.keeps(c) })
	if len(cases) == 0 {
		return nil, errors.New("no case meets all of the filters")
	}
	if f.Shards == 0 {
		return cases, nil
	}
	var share []scenarios.Case
	for i, c := range cases {
		if i%f.Shards == f.Shard-1 {
			share = append(share, c)
		}
	}
	if len(share) == 0 {
		return nil, fmt.Errorf("shard %d of %d is empty, as there are %d cases; use fewer shards", f.Shard, f.Shards, len(cases))
	}
	return share, nil
}

// checkWords refuses a name or tag that matches nothing, which would leave cases out unnoticed.
func (f Filter) checkWords(cases []scenarios.Case) error {
	var names, tags []string
	for _, c := range cases {
		names, tags = append(names, c.Name), append(tags, c.Tags...)
	}
	for _, glob := range f.Names {
		if !slices.ContainsFunc(names, func(name string) bool { return matches(glob, name) }) {
			return errors.New(suggest.Unknown("case", glob, names))
		}
	}
	for _, tag := range slices.Concat(f.Tags, f.SkipTags) {
		if !slices.Contains(tags, tag) {
			return errors.New(suggest.Unknown("tag", tag, tags))
		}
	}
	return nil
}

func (f Filter) keeps(c scenarios.Case) bool {
	has := func(tag string) bool { return slices.Contains(c.Tags, tag) }
	lacks := func(tag string) bool { return !has(tag) }
	named := len(f.Names) == 0 || slices.ContainsFunc(f.Names, func(glob string) bool { return matches(glob, c.Name) })
	return named && !slices.ContainsFunc(f.Tags, lacks) && !slices.ContainsFunc(f.SkipTags, has)
}

// matches takes a malformed glob to match nothing.
func matches(glob, name string) bool {
	matched, _ := path.Match(glob, name)
	return matched
}

// slack is what a run may take beyond its load and drain, an install of Salt included, before it counts as hung.
const slack = 30 * time.Minute

// vet finds what mistakes it can before anything runs, and returns how long one run of the case may take.
// It turns what the case allows into a change to the scenario.
func vet(c *scenarios.Case) (time.Duration, error) {
	scenario, err := scenarios.Load(c.Scenario, sim.Kinds(), c.Set...)
	if err != nil {
		return 0, err
	}
	if _, err := sim.Vet(scenario); err != nil {
		return 0, err
	}
	if len(c.Allow) > 0 {
		patterns, _ := json.Marshal(slices.Concat(scenario.Allow, c.Allow)) // Texts always encode.
		c.Set = append(slices.Clone(c.Set), "allow="+string(patterns))
	}
	var quirks []string
	for _, quirk := range sim.Quirks() {
		quirks = append(quirks, quirk.Name)
	}
	for _, name := range c.Quirks {
		if !slices.Contains(quirks, name) {
			return 0, errors.New(suggest.Unknown("quirk", name, quirks))
		}
	}
	if err := vetChecks(c, scenario); err != nil {
		return 0, err
	}
	for _, salt := range []string{c.Salt, c.SaltMaster, c.SaltMinion} {
		if info, err := os.Stat(salt); salt == "" || (err == nil && info.IsDir()) {
			continue
		}
		if _, err := realsalt.ParseRelease(salt); err != nil {
			return 0, err
		}
	}
	return scenario.Duration + scenario.Drain + slack, nil
}

// vetChecks lets may_fail name any check, since those that the scenario lacks can be "also seen".
func vetChecks(c *scenarios.Case, scenario *scenarios.Scenario) error {
	var own, known []string
	for _, check := range scenario.Checks {
		own = append(own, check.Name)
	}
	for _, kind := range sim.Kinds().Checks {
		known = append(known, kind.Name)
	}
	for _, name := range c.Fails {
		if !slices.Contains(own, name) && !slices.Contains(own, "all") {
			return fmt.Errorf("the scenario has no check %q; its checks are %s", name, strings.Join(own, ", "))
		}
	}
	for _, name := range slices.Concat(c.Fails, c.MayFail) {
		if !slices.Contains(known, name) {
			return errors.New(suggest.Unknown("check", name, known))
		}
	}
	return nil
}
