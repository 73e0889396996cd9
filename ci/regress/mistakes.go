package main

import (
	"bytes"
	"fmt"
	"io/fs"
	"slices"

	"gopkg.in/yaml.v3"

	"brine/internal/exit"
	"brine/internal/salt/match"
	"brine/internal/salt/realsalt/patch"
)

// mistake is a regression of our own making. README.md describes its keys.
type mistake struct {
	Name, Promise, Symptom, Scenario string
	Checks                           []string
	Module, Code                     string
}

func (m mistake) appended() string { return "import brine_planted as plant\n\n" + m.Code }

func (m mistake) changes() patch.Changes {
	return patch.Changes{
		Appended: map[string]string{m.Module: m.appended()},
		Written:  map[string]string{"brine_planted.py": python("brine_planted.py")},
	}
}

// chooseMistakes returns those whose name, promise or scenario one of the globs matches. No globs choose all.
func chooseMistakes(globs []string) ([]mistake, error) {
	files, err := fs.Glob(embedded, "mistakes/*.yaml")
	if err != nil {
		return nil, err
	}
	var all []mistake
	for _, file := range files {
		var some []mistake
		if err := readYAML(file, &some); err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	for _, glob := range globs {
		if !slices.ContainsFunc(all, func(m mistake) bool { return m.matches(glob) }) {
			return nil, exit.Badf("no mistake has a name, promise or scenario like %q: see regress list", glob)
		}
	}
	return slices.DeleteFunc(all, func(m mistake) bool { return len(globs) > 0 && !slices.ContainsFunc(globs, m.matches) }), nil
}

func (m mistake) matches(glob string) bool {
	return match.Glob(glob, m.Name) || match.Glob(glob, m.Promise) || match.Glob(glob, m.Scenario)
}

func readYAML(file string, into any) error {
	text, err := embedded.ReadFile(file)
	if err != nil {
		return err
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(into); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return nil
}
