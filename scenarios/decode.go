package scenarios

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"gopkg.in/yaml.v3"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/suggest"
)

// decoder fills a Scenario from a tree, and keeps each mistake's line.
type decoder struct {
	kinds    Kinds
	scenario *Scenario
	// references and rules need the whole scenario, so they run last, in that order.
	references, rules []func() error
}

// mapping decodes node into the keys of one or more structs.
func (d *decoder) mapping(node *yaml.Node, what string, structs ...any) error {
	keys := keysOf(structs...)
	if node.Kind != yaml.MappingNode && !isNull(node) {
		return errorAt(node, "%s: expected keys such as %s", what, strings.Join(keyNames(keys[:min(3, len(keys))]), ", "))
	}
	given := map[string]bool{}
	for name, item := range pairs(node) {
		i := indexOfName(keyNames(keys), name.Value)
		if i < 0 {
			return errorAt(name, "%s: %s", what, suggest.Unknown("key", name.Value, keyNames(keys)))
		}
		if given[keys[i].name] {
			return errorAt(name, "%s: the key %q is given twice; keep one", what, keys[i].name)
		}
		if given[keys[i].name] = !isNull(item); isNull(item) {
			continue
		}
		if err := d.decode(item, keys[i]); err != nil {
			return err
		}
	}
	for _, k := range keys {
		if k.required() && (!given[k.name] || (k.value.Kind() == reflect.Slice && k.value.Len() == 0)) {
			return errorAt(node, "%s needs %q: %s", what, k.name, k.tag.Get("doc"))
		}
	}
	for _, target := range structs {
		if rule, ok := target.(validator); ok {
			d.rules = append(d.rules, func() error { return locate(node, what, rule.Validate(d.scenario)) })
		}
	}
	return nil
}

func locate(node *yaml.Node, what string, err error) error {
	if err == nil {
		return nil
	}
	if keyErr, ok := errors.AsType[*KeyError](err); ok && child(node, keyErr.Key) != nil {
		node = child(node, keyErr.Key)
	}
	return errorAt(node, "%s: %v", what, err)
}

func (d *decoder) decode(node *yaml.Node, k key) error {
	target := k.value.Addr().Interface()
	if item, ok := target.(defaulter); ok {
		item.setDefaults()
	}
	switch target := target.(type) {
	case *Workload:
		return d.withKind(node, "workload", d.kinds.Workloads, target, &target.Kind, &target.Options)
	case *Fault:
		return d.withKind(node, "fault", d.kinds.Faults, target, &target.Kind, &target.Options)
	case *Group:
		return d.group(node, k.name, target)
	case *GroupName:
		return d.groupNames(node, k.name, target)
	case *[]Check:
		listAllChecks(node)
	case *Check:
		return d.check(node, target)
	case **value.Map, *[]any, *any:
		return saltData(node, k)
	}
	switch k.value.Kind() {
	case reflect.Struct:
		if short, ok := target.(shorthander); ok && node.Kind == yaml.ScalarNode {
			bare := node
			node = &yaml.Node{Kind: yaml.MappingNode, Line: bare.Line}
			for _, name := range short.shorthand() {
				node.Content = append(node.Content, textNode(name), bare)
			}
		}
		return d.mapping(node, k.name, target)
	case reflect.Slice:
		return d.list(node, k)
	case reflect.Map:
		return d.table(node, k)
	}
	if node.Kind != yaml.ScalarNode {
		return errorAt(node, "%s: expected one value, not a list or mapping", k.name)
	}
	if name, refers := target.(*WorkloadName); refers {
		d.refer(node, "workload", d.scenario.workloadNames, func(known string) { *name = WorkloadName(known) })
	}
	return locate(node, k.name, setScalar(k, node.Value))
}

func (d *decoder) list(node *yaml.Node, k key) error {
	if node.Kind != yaml.SequenceNode {
		return errorAt(node, "%s: expected a list; start each item with \"- \"", k.name)
	}
	k.value.Set(reflect.MakeSlice(k.value.Type(), len(node.Content), len(node.Content)))
	for i, item := range node.Content {
		if err := d.decode(item, key{k.name, k.tag, k.value.Index(i)}); err != nil {
			return err
		}
	}
	return nil
}

func (d *decoder) table(node *yaml.Node, k key) error {
	if node.Kind != yaml.MappingNode {
		return errorAt(node, "%s: expected a mapping of names to values", k.name)
	}
	k.value.Set(reflect.MakeMap(k.value.Type()))
	for name, item := range pairs(node) {
		entry := reflect.New(k.value.Type().Elem()).Elem()
		if err := d.decode(item, key{name: name.Value, value: entry}); err != nil {
			return err
		}
		k.value.SetMapIndex(reflect.ValueOf(name.Value), entry)
	}
	return nil
}

// saltData reads what is handed on to Salt by Salt's own rules, under which "yes" is true.
func saltData(node *yaml.Node, k key) error {
	text, err := yaml.Marshal(node)
	if err != nil {
		return errorAt(node, "%s: %v", k.name, err)
	}
	data, err := saltyaml.Parse("", string(text))
	if err != nil {
		return errorAt(node, "%s: %v", k.name, err)
	}
	if data == nil || !reflect.TypeOf(data).AssignableTo(k.value.Type()) {
		if k.value.Kind() == reflect.Slice {
			return errorAt(node, "%s: expected a list, such as [a, b]", k.name)
		}
		return errorAt(node, "%s: expected a mapping, such as {name: value}", k.name)
	}
	k.value.Set(reflect.ValueOf(data))
	return nil
}

func findKind(node *yaml.Node, what string, kinds []Kind) (Kind, error) {
	i := indexOfName(kindNames(kinds), node.Value)
	if i < 0 {
		return Kind{}, errorAt(node, "%s", suggest.Unknown(what, node.Value, kindNames(kinds)))
	}
	return kinds[i], nil
}

// withKind decodes a mapping that holds common keys and those of its kind.
func (d *decoder) withKind(node *yaml.Node, what string, kinds []Kind, common any, name *string, options *any) error {
	named := child(node, "kind")
	if named == nil {
		for other := range pairs(node) {
			if suggest.Nearest(other.Value, allKeyNames(common, kinds)) == "kind" {
				return errorAt(other, "%s: %s", what, suggest.Unknown("key", other.Value, []string{"kind"}))
			}
		}
		return errorAt(node, "a %s needs \"kind\", one of: %s", what, strings.Join(kindNames(kinds), ", "))
	}
	kind, err := findKind(named, what+" kind", kinds)
	if err != nil {
		return err
	}
	*options = kind.New()
	err = d.mapping(node, kind.Name+" "+what, common, *options)
	*name = kind.Name
	return err
}

func allKeyNames(common any, kinds []Kind) []string {
	names := keyNames(keysOf(common))
	for _, kind := range kinds {
		names = append(names, keyNames(keysOf(kind.New()))...)
	}
	return names
}

// listAllChecks turns a bare "all" into a list of it.
func listAllChecks(checks *yaml.Node) {
	if bare := *checks; bare.Kind == yaml.ScalarNode && sameName(bare.Value, allChecks) {
		*checks = yaml.Node{Kind: yaml.SequenceNode, Line: bare.Line, Content: []*yaml.Node{&bare}}
	}
}

// check decodes "name" or "name: {options}".
func (d *decoder) check(node *yaml.Node, check *Check) error {
	named, options := node, &yaml.Node{Kind: yaml.MappingNode, Line: node.Line}
	if node.Kind == yaml.MappingNode && len(node.Content) == 2 {
		named, options = node.Content[0], node.Content[1]
	}
	if named.Kind != yaml.ScalarNode {
		return errorAt(node, "a check is a name, or one name with its keys indented below it, such as latency: {workload: pings, p99: 2s}")
	}
	kind, err := findKind(named, "check", d.kinds.Checks)
	if err != nil {
		return err
	}
	check.Name, check.Options = kind.Name, kind.New()
	return d.mapping(options, kind.Name, check.Options)
}

func (d *decoder) group(node *yaml.Node, what string, group *Group) error {
	err := d.mapping(node, what, group)
	if count := child(node, "count"); len(group.Members) > 0 && (count == nil || isNull(count)) {
		group.Count = len(group.Members)
	}
	if plain := plainName(group.IDStyle); plain == numbered || plain == uuid {
		group.IDStyle = plain
	}
	return err
}

// groupNames decodes one name or a list of them.
func (d *decoder) groupNames(node *yaml.Node, what string, target *GroupName) error {
	items := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode && len(node.Content) > 0 {
		items = node.Content
	}
	named := map[string]bool{}
	for _, item := range items {
		if item.Kind != yaml.ScalarNode {
			return errorAt(item, "%s: expected a group's name, or a list of them such as [web, db]", what)
		}
		d.refer(item, "minion group", d.scenario.groupNames, func(known string) {
			named[known] = true
			*target = GroupName(strings.Join(slices.DeleteFunc(d.scenario.groupNames(), func(name string) bool { return !named[name] }), ","))
		})
	}
	return nil
}

// refer passes found the name that a node refers to, as it is spelt where it is defined.
func (d *decoder) refer(node *yaml.Node, what string, known func() []string, found func(string)) {
	d.references = append(d.references, func() error {
		i := indexOfName(known(), node.Value)
		if i < 0 {
			return errorAt(node, "%s", suggest.Unknown(what, node.Value, known()))
		}
		found(known()[i])
		return nil
	})
}

func setScalar(k key, text string) error {
	if err := parseScalar(k.value, text); err != nil {
		return err
	}
	if known := choices(k.tag); len(known) > 0 {
		i := indexOfName(known, text)
		if i < 0 {
			return errors.New(suggest.Among("value", text, known))
		}
		k.value.SetString(known[i])
	}
	if least, ok := bound(k, "min"); ok && magnitude(k.value) < least {
		return fmt.Errorf("%s is below the least value, %s", text, k.tag.Get("min"))
	}
	if most, ok := bound(k, "max"); ok && magnitude(k.value) > most {
		return fmt.Errorf("%s is above the limit of %s", text, k.tag.Get("max"))
	}
	return nil
}

func bound(k key, name string) (float64, bool) {
	limit := reflect.New(k.value.Type()).Elem()
	text, ok := k.tag.Lookup(name)
	if !ok || parseScalar(limit, text) != nil {
		return 0, false
	}
	return magnitude(limit), true
}

func magnitude(number reflect.Value) float64 {
	if number.CanInt() {
		return float64(number.Int())
	}
	return number.Float()
}

func parseScalar(target reflect.Value, text string) error {
	var err error
	switch pointer := target.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return pointer.UnmarshalText([]byte(text))
	case *time.Duration:
		*pointer, err = parseDuration(text)
	case *bool:
		*pointer, err = parseBool(text)
	case *int:
		if *pointer, err = strconv.Atoi(strings.TrimSuffix(strings.ReplaceAll(strings.TrimSpace(text), "_", ""), ".0")); err != nil {
			err = fmt.Errorf("%q is not a whole number; write only digits, such as 2000", text)
		}
	default:
		if target.Kind() != reflect.String {
			return fmt.Errorf("brine cannot read a %s", target.Type())
		}
		target.SetString(text)
	}
	return err
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("%q is neither true nor false", text)
}
