// Package match decides which minions a target expression means, as Salt's
// matchers do. A target is compiled once and may then be matched against any
// number of minions, from any goroutine.
package match

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"brine/internal/py/pyre"
	"brine/internal/py/value"
	"brine/internal/suggest"
)

// Minion is what a target is matched against. Nil maps read as empty.
type Minion struct {
	ID     string
	Grains *value.Map
	Pillar *value.Map
}

// Options are the settings that a target is read under. The zero value is Salt's default.
type Options struct {
	// Delimiter separates the keys of a grain or pillar target; "" means ":".
	Delimiter string
	// Nodegroups maps each name to a compound expression or a list of its words.
	Nodegroups *value.Map
}

// Target is a compiled target expression.
type Target struct {
	test                   test
	ids                    []string
	usesGrains, usesPillar bool
}

type test func(Minion) (bool, error)

func never(Minion) (bool, error) { return false, nil }

// Kinds lists the values of tgt_type that Compile takes.
func Kinds() []string {
	return []string{
		"glob", "pcre", "list", "grain", "grain_pcre", "pillar", "pillar_pcre", "pillar_exact",
		"ipcidr", "compound", "compound_pillar_exact", "nodegroup",
	}
}

// Compile reads a target of a kind ("" means glob). The expression is a string,
// or for list and compound also a list. A target that Salt would log as
// invalid, and match to nobody, is an error.
func Compile(kind string, expression any, options Options) (*Target, error) {
	kind = cmp.Or(kind, "glob")
	c := compiler{target: &Target{}, nodegroups: options.Nodegroups}
	var err error
	if c.target.test, err = c.compile(kind, value.From(expression), cmp.Or(options.Delimiter, ":")); err != nil {
		return nil, fmt.Errorf("invalid %s target: %w", kind, err)
	}
	if kind == "list" {
		c.target.ids = listed(value.From(expression))
	}
	return c.target, nil
}

// Match reports whether the target means m. It is false where Check fails.
func (t *Target) Match(m Minion) bool {
	matched, err := t.Check(m)
	return matched && err == nil
}

// Check is Match with the one error that can arise: a regular expression that takes too long.
func (t *Target) Check(m Minion) (bool, error) { return t.test(m) }

// UsesGrains reports whether matching reads Minion.Grains.
func (t *Target) UsesGrains() bool { return t.usesGrains }

// UsesPillar reports whether matching reads Minion.Pillar.
func (t *Target) UsesPillar() bool { return t.usesPillar }

// IDs returns the ids that a target of kind list names, in order, and nil for any other kind.
func (t *Target) IDs() []string { return slices.Clone(t.ids) }

type compiler struct {
	target      *Target
	nodegroups  *value.Map
	exactPillar bool
}

func (c *compiler) compile(kind string, expression any, delimiter string) (test, error) {
	if !slices.Contains(Kinds(), kind) {
		return nil, errors.New(suggest.Unknown("target type", kind, Kinds()))
	}
	text, isText := expression.(string)
	_, isList := expression.([]any)
	switch {
	case kind == "list" && (isText || isList):
		return listTest(listed(expression)), nil
	case strings.HasPrefix(kind, "compound") && (isText || isList):
		c.exactPillar = kind == "compound_pillar_exact"
		return c.compound(words(expression))
	case !isText:
		return nil, fmt.Errorf("expected text, found %.100s", value.Repr(expression))
	}
	switch kind {
	case "glob":
		return func(m Minion) (bool, error) { return Glob(text, m.ID), nil }, nil
	case "pcre":
		re, err := pyre.Compile(text, pyre.Anchored)
		return func(m Minion) (bool, error) { return re.Matches(m.ID) }, err
	case "ipcidr":
		c.target.usesGrains = true
		return addressTest(text)
	case "nodegroup":
		return c.compound([]string{"N@" + text})
	}
	return c.dataTest(kind, text, delimiter)
}

func listed(expression any) []string {
	if text, ok := expression.(string); ok {
		return strings.Split(text, ",")
	}
	return words(expression)
}

func words(expression any) []string {
	list, ok := expression.([]any)
	if !ok {
		return strings.Fields(value.Str(expression))
	}
	all := make([]string, len(list))
	for i, word := range list {
		all[i] = value.Str(word)
	}
	return all
}

func listTest(ids []string) test {
	members := make(map[string]bool, len(ids))
	for _, id := range ids {
		members[id] = true
	}
	return func(m Minion) (bool, error) { return members[m.ID], nil }
}
