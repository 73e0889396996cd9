package scenarios

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"brine/internal/exit"
	"brine/internal/suggest"
)

//go:embed catalogue/*.yaml
var catalogue embed.FS

// Catalogue lists the names of the built-in scenarios.
func Catalogue() []string {
	entries, _ := catalogue.ReadDir("catalogue") // Embedded, so it cannot fail.
	names := namesOf(entries, func(entry fs.DirEntry) string { return strings.TrimSuffix(entry.Name(), ".yaml") })
	slices.Sort(names)
	return names
}

// Load reads the catalogue scenario of that name, or else the file at that
// path, and applies overrides of the form "master.config.worker_threads=8".
func Load(nameOrPath string, kinds Kinds, overrides ...string) (*Scenario, error) {
	if data, err := catalogue.ReadFile("catalogue/" + nameOrPath + ".yaml"); err == nil {
		return Parse(nameOrPath, data, kinds, overrides...)
	}
	file, err := os.Open(nameOrPath)
	if errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(nameOrPath, "./") {
		return nil, exit.Badf("%s", suggest.Unknown("scenario", nameOrPath, Catalogue()))
	}
	if err != nil {
		return nil, exit.Badf("reading the scenario: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if err != nil {
		return nil, exit.Badf("reading the scenario: %w", err)
	}
	return Parse(nameOrPath, data, kinds, overrides...)
}

// Parse reads a scenario from the contents of the file at path.
func Parse(path string, data []byte, kinds Kinds, overrides ...string) (*Scenario, error) {
	root, err := parseTree(data)
	if err != nil {
		return nil, inFile(path, err)
	}
	for _, assignment := range overrides {
		if err := override(root, assignment); err != nil {
			return nil, exit.Badf("--set %s: %w", assignment, err)
		}
	}
	if root.Kind == yaml.MappingNode && child(root, "name") == nil {
		name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
		root.Content = append([]*yaml.Node{textNode("name"), textNode(strings.ToValidUTF8(name, "_"))}, root.Content...)
	}
	scenario, err := decodeScenario(root, kinds)
	if err != nil {
		return nil, inFile(path, err)
	}
	scenario.path, scenario.root = path, root
	return scenario, nil
}

func decodeScenario(root *yaml.Node, kinds Kinds) (*Scenario, error) {
	scenario := &Scenario{nameUses: map[string]map[string]int{}}
	defer func() { scenario.nameUses = nil }()
	scenario.setDefaults()
	d := &decoder{kinds: kinds, scenario: scenario}
	if err := d.mapping(root, "the scenario", scenario); err != nil {
		return nil, err
	}
	scenario.fillNames()
	unquoteOptions(scenario.Master.Config)
	for _, group := range scenario.Minions {
		unquoteOptions(group.Config)
	}
	for i := range scenario.Checks {
		scenario.Checks[i].Allow = &scenario.Allow
	}
	for _, rule := range slices.Concat(d.references, d.rules) {
		if err := rule(); err != nil {
			return nil, err
		}
	}
	var resolved bytes.Buffer
	encoder := yaml.NewEncoder(&resolved)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(root), encoder.Close()); err != nil {
		return nil, fmt.Errorf("cannot be written out again: %w", err)
	}
	scenario.resolved = resolved.Bytes()
	return scenario, nil
}

func inFile(path string, err error) error {
	if located, ok := errors.AsType[*lineError](err); ok {
		path = place(path, located.line)
	}
	return exit.Badf("%s: %w", path, err)
}

func place(path string, line int) string {
	if line == 0 {
		return path + ", as changed by a flag"
	}
	return fmt.Sprintf("%s, line %d", path, line)
}
