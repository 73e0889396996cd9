package realsalt

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"brine/internal/atomicfile"
	"brine/internal/value"
)

// WriteConfig writes options as the file name, "master" or "minion", in dir.
// Only its owner can read it, since it may hold the API's password.
func WriteConfig(dir, name string, options *value.Map) error {
	node, err := yamlNode(options)
	if err != nil {
		return fmt.Errorf("%s option %w", name, err)
	}
	text, err := yaml.Marshal(node)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, name), text, 0o600)
}

// yamlNode spells each scalar so that YAML 1.1, which Salt reads, gives it back with its type.
func yamlNode(v any) (*yaml.Node, error) {
	switch v := value.From(v).(type) {
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}, nil
	case bool, int64, uint64:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(v)}, nil
	case float64:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: yamlFloat(v)}, nil
	case string:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: v, Style: yaml.DoubleQuotedStyle}, nil
	case []any:
		return yamlCollection(yaml.SequenceNode, v...)
	case *value.Map:
		mapping := &yaml.Node{Kind: yaml.MappingNode}
		for key, item := range v.All() {
			pair, err := yamlCollection(yaml.MappingNode, key, item)
			if err != nil {
				return nil, fmt.Errorf("%v: %w", key, err)
			}
			mapping.Content = append(mapping.Content, pair.Content...)
		}
		return mapping, nil
	}
	return nil, fmt.Errorf("a value of type %T cannot be written", v)
}

func yamlCollection(kind yaml.Kind, items ...any) (*yaml.Node, error) {
	collection := &yaml.Node{Kind: kind}
	for _, item := range items {
		node, err := yamlNode(item)
		if err != nil {
			return nil, err
		}
		collection.Content = append(collection.Content, node)
	}
	return collection, nil
}

func yamlFloat(f float64) string {
	text := strconv.FormatFloat(f, 'f', -1, 64)
	switch {
	case math.IsNaN(f), math.IsInf(f, 0):
		return strings.NewReplacer("NaN", ".nan", "Inf", ".inf").Replace(text)
	case !strings.Contains(text, "."):
		return text + ".0"
	}
	return text
}
