package scenarios

import (
	"slices"

	"gopkg.in/yaml.v3"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
)

// Where names the file and the line of a key, for a message. The steps are those of an override's
// path. It is "" for a key that is not there, and for a scenario that was not read from a file.
func (s *Scenario) Where(steps ...string) string {
	node, line := s.root, 0
	for _, step := range steps {
		if node == nil {
			return ""
		}
		parent := node
		if node = nil; parent.Kind == yaml.SequenceNode {
			node, _ = listItem(parent, step)
		}
		for name, item := range pairs(parent) {
			if name.Value == step || node == nil && sameName(name.Value, step) {
				// The value that an override gave has no line.
				node, line = item, min(name.Line, item.Line)
			}
		}
	}
	if node == nil {
		return ""
	}
	return place(s.path, line)
}

// unquoteOptions reads "5" as 5 and "false" as false, where Salt would crash on the first and take the second for true.
func unquoteOptions(options *value.Map) {
	naming := []string{"saltenv", "pillarenv", "environment", "default_top", "master_id"}
	for _, name := range options.Names() {
		if text, quoted := options.Get(name).(string); quoted && !slices.Contains(naming, name) {
			switch plain := saltyaml.Yamlify(text); plain.(type) {
			case bool, int64, float64:
				options.Set(name, plain)
			}
		}
	}
	pools := options.Map("worker_pools")
	for name := range pools.Named() {
		unquoteOptions(pools.Map(name))
	}
}
