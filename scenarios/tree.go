package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"brine/internal/py/saltyaml"
)

// Limits on a scenario file.
const (
	maxFileSize = 8 << 20
	maxNodes    = 500_000
	maxDepth    = 100
)

var errEmpty = errors.New("the file is empty")

// lineError is a mistake at a line of the file. Line 0 is a value from an override.
type lineError struct {
	line    int
	problem string
}

func (e *lineError) Error() string { return e.problem }

func errorAt(node *yaml.Node, format string, args ...any) error {
	return &lineError{node.Line, fmt.Sprintf(format, args...)}
}

// parseTree reads one YAML document into a tree free of aliases and merge
// keys, so that an override changes exactly one place.
func parseTree(data []byte) (*yaml.Node, error) {
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("the file is above the limit of %v", Size(maxFileSize))
	}
	text, err := saltyaml.Text("", data)
	if undecoded, ok := errors.AsType[*saltyaml.Error](err); ok && undecoded.Line > 0 {
		return nil, &lineError{undecoded.Line, undecoded.Cause}
	} else if err != nil {
		return nil, err
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, errEmpty
		case errors.Is(err, io.EOF):
			return (&expander{}).expand(root, 0)
		case err != nil:
			return nil, cmp.Or(pastingError(text), syntaxError(err))
		case isNull(document.Content[0]):
		case root != nil:
			return nil, errorAt(document.Content[0], "a second document begins here; a file holds one")
		default:
			root = document.Content[0]
		}
	}
}

// pastingError names what a copy from a web page or a chat brings along, for a file that does not parse.
func pastingError(text string) error {
	for i, line := range strings.Split(text, "\n") {
		switch {
		case strings.HasPrefix(line, "```"):
			return &lineError{i + 1, "not valid YAML: remove the ``` lines of Markdown"}
		case strings.Contains(line, ":\u00a0") || strings.HasPrefix(strings.TrimLeft(line, " -"), "\u00a0"):
			return &lineError{i + 1, "not valid YAML: replace the non-breaking space (U+00A0) with a plain one"}
		}
	}
	return nil
}

func syntaxError(err error) error {
	problem := strings.TrimPrefix(err.Error(), "yaml: ")
	var line int
	if _, scanErr := fmt.Sscanf(problem, "line %d:", &line); scanErr != nil {
		return fmt.Errorf("not valid YAML: %s", problem)
	}
	_, problem, _ = strings.Cut(problem, ": ")
	if strings.Contains(problem, "cannot start any token") || strings.Contains(problem, "tab character") {
		problem += "; indent with spaces, not tabs, and quote a value that starts with a sign such as % or @"
	}
	return &lineError{line, "not valid YAML: " + problem}
}

type expander struct{ nodes, bytes int }

func (e *expander) expand(node *yaml.Node, depth int) (*yaml.Node, error) {
	e.nodes++
	e.bytes += len(node.Value)
	switch {
	case depth > maxDepth:
		return nil, errorAt(node, "nested deeper than %d levels", maxDepth)
	case e.nodes > maxNodes || e.bytes > 4*maxFileSize:
		return nil, errorAt(node, "more than %d values or %v once aliases are expanded", maxNodes, Size(4*maxFileSize))
	case node.Kind == yaml.AliasNode:
		return e.expand(node.Alias, depth+1)
	}
	expanded := *node
	expanded.Anchor, expanded.Content = "", make([]*yaml.Node, len(node.Content))
	for i, child := range node.Content {
		var err error
		if expanded.Content[i], err = e.expand(child, depth+1); err != nil {
			return nil, err
		}
	}
	if expanded.Kind == yaml.MappingNode {
		return &expanded, mergeKeys(&expanded)
	}
	return &expanded, nil
}

// mergeKeys refuses repeated keys and replaces each "<<" by the pairs that it brings.
func mergeKeys(mapping *yaml.Node) error {
	var own, sources []*yaml.Node
	seen := map[string]int{}
	for name, item := range pairs(mapping) {
		first, repeated := seen[name.Value]
		switch {
		case name.Tag == "!!merge" && item.Kind == yaml.SequenceNode:
			sources = append(sources, item.Content...)
		case name.Tag == "!!merge":
			sources = append(sources, item)
		case repeated:
			return errorAt(name, "the key %q is already on line %d; keep one of the two", name.Value, first)
		default:
			seen[name.Value] = name.Line
			own = append(own, name, item)
		}
	}
	for _, source := range sources {
		if source.Kind != yaml.MappingNode {
			return errorAt(source, "<< merges only mappings")
		}
		for name, item := range pairs(source) {
			if _, overridden := seen[name.Value]; !overridden {
				seen[name.Value] = name.Line
				own = append(own, name, item)
			}
		}
	}
	mapping.Content = own
	return nil
}

func pairs(mapping *yaml.Node) func(yield func(name, item *yaml.Node) bool) {
	return func(yield func(name, item *yaml.Node) bool) {
		if mapping.Kind != yaml.MappingNode {
			return
		}
		for pair := range slices.Chunk(mapping.Content, 2) {
			if !yield(pair[0], pair[1]) {
				return
			}
		}
	}
}

// child returns the value under a key of one of brine's own mappings, or nil.
func child(mapping *yaml.Node, wanted string) *yaml.Node {
	for name, item := range pairs(mapping) {
		if sameName(name.Value, wanted) {
			return item
		}
	}
	return nil
}

// sameName forgives case, padding, and a hyphen for an underscore or the reverse.
func sameName(a, b string) bool { return plainName(a) == plainName(b) }

func plainName(name string) string {
	return strings.ToLower(strings.ReplaceAll(strings.TrimSpace(name), "-", "_"))
}

func indexOfName(names []string, name string) int {
	return slices.IndexFunc(names, func(known string) bool { return sameName(known, name) })
}

func isNull(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}

func textNode(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}
