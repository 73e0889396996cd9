package scenarios

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"brine/internal/suggest"
)

// override applies one "path=value". A step of the path is a key, or a list
// item's name or index. The value is YAML.
func override(root *yaml.Node, assignment string) error {
	path, text, ok := strings.Cut(assignment, "=")
	if !ok || path == "" {
		return errors.New("expected PATH=VALUE, such as master.config.worker_threads=8")
	}
	replacement, err := parseTree([]byte(text))
	if errors.Is(err, errEmpty) {
		replacement, err = &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Value: "null"}, nil
	}
	if err != nil {
		return err
	}
	forgetLines(replacement)
	node, steps := root, strings.Split(path, ".")
	inChecks := sameName(steps[0], "checks")
	if checks := child(root, "checks"); inChecks && checks != nil && len(steps) > 2 {
		spellOut(checks, steps[1])
	}
	for len(steps) > 0 {
		if node.Kind == yaml.SequenceNode {
			if node, err = listItem(node, steps[0]); err != nil {
				return err
			}
			if steps = steps[1:]; inChecks && len(steps) > 0 {
				node = checkOptions(node)
			}
		} else if node, steps, err = mappingItem(node, steps); err != nil {
			return err
		}
	}
	*node = *replacement
	return nil
}

// spellOut gives a check that "all" stands for an item of its own, whose keys can then be set.
func spellOut(checks *yaml.Node, name string) {
	listAllChecks(checks)
	names := namesOf(checks.Content, itemName)
	if _, err := strconv.Atoi(name); err != nil && checks.Kind == yaml.SequenceNode && indexOfName(names, allChecks) >= 0 && indexOfName(names, name) < 0 {
		checks.Content = append(checks.Content, textNode(name))
	}
}

func forgetLines(node *yaml.Node) {
	node.Line = 0
	for _, item := range node.Content {
		forgetLines(item)
	}
}

// mappingItem follows or adds a key. A key that exists may hold dots, as a function's name does.
func mappingItem(node *yaml.Node, steps []string) (*yaml.Node, []string, error) {
	if isNull(node) {
		*node = yaml.Node{Kind: yaml.MappingNode}
	}
	if node.Kind != yaml.MappingNode {
		return nil, nil, fmt.Errorf("%q is a single value, so it has no key %q", node.Value, steps[0])
	}
	for length := len(steps); length > 0; length-- {
		if item := child(node, strings.Join(steps[:length], ".")); item != nil {
			return item, steps[length:], nil
		}
	}
	item := &yaml.Node{Kind: yaml.MappingNode}
	node.Content = append(node.Content, textNode(steps[0]), item)
	return item, steps[1:], nil
}

func listItem(list *yaml.Node, step string) (*yaml.Node, error) {
	names := namesOf(list.Content, itemName)
	if i := indexOfName(names, step); i >= 0 {
		if indexOfName(names[i+1:], step) >= 0 {
			return nil, fmt.Errorf("several items are called %q; give an index, from 0", step)
		}
		return list.Content[i], nil
	}
	i, err := strconv.Atoi(step)
	switch {
	case err != nil:
		return nil, errors.New(suggest.Unknown("item", step, slices.DeleteFunc(names, func(name string) bool { return name == "" })))
	case i < 0 || i >= len(list.Content):
		return nil, fmt.Errorf("there is no item %d in a list of %d; indexes count from 0", i, len(list.Content))
	}
	return list.Content[i], nil
}

func itemName(item *yaml.Node) string {
	for _, name := range []string{"name", "kind"} {
		if named := child(item, name); named != nil {
			return named.Value
		}
	}
	if item.Kind == yaml.MappingNode && len(item.Content) == 2 {
		return item.Content[0].Value
	}
	return item.Value
}

// checkOptions returns the mapping of a check's keys, which a bare name is first given.
func checkOptions(check *yaml.Node) *yaml.Node {
	if check.Kind == yaml.ScalarNode {
		name := *check
		*check = yaml.Node{Kind: yaml.MappingNode, Line: name.Line, Content: []*yaml.Node{&name, {Kind: yaml.MappingNode, Style: yaml.FlowStyle}}}
	}
	if check.Kind == yaml.MappingNode && len(check.Content) == 2 {
		return check.Content[1]
	}
	return check
}
