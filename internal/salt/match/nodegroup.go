package match

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"brine/internal/py/value"
	"brine/internal/salt/saltconf"
	"brine/internal/suggest"
)

// maxWords bounds a compound target with its nodegroups expanded.
const maxWords = 100_000

// Nodegroups reads that option, which is a mapping or a list of one-key mappings.
func Nodegroups(config *saltconf.Config) *value.Map {
	list, isList := config.Raw("nodegroups").([]any)
	if !isList {
		return config.Map("nodegroups")
	}
	groups := value.NewMap()
	for _, item := range list {
		entry, ok := item.(*value.Map)
		if !ok {
			config.Failf("nodegroups", "expected 'name: target', found %s", value.Repr(item))
		}
		groups.Update(entry)
	}
	return groups
}

// ExpandNodegroups replaces each N@name among the words of a compound target.
// Minions do not know the master's nodegroups, so a publish needs this first.
func ExpandNodegroups(words []string, groups *value.Map) ([]string, error) {
	e := expander{groups: groups}
	err := e.expand(words, nil)
	return e.out, err
}

type expander struct {
	groups *value.Map
	out    []string
}

func groupName(word string) (string, bool) {
	name, ok := strings.CutPrefix(word, "N@")
	return name, ok && name != ""
}

func (e *expander) expand(words, within []string) error {
	for _, word := range words {
		if name, ok := groupName(word); !ok {
			e.out = append(e.out, word)
		} else if err := e.group(name, within); err != nil {
			return err
		}
		if len(e.out) > maxWords {
			return fmt.Errorf("more than %d words", maxWords)
		}
	}
	return nil
}

func (e *expander) group(name string, within []string) error {
	definition, known := e.groups.Lookup(name)
	if !known {
		return errors.New(suggest.Unknown("nodegroup", name, e.groups.Names()))
	}
	if slices.Contains(within, name) {
		return fmt.Errorf("nodegroup %q contains itself", name)
	}
	members := words(definition)
	if word, ok := plainGroup(members); ok {
		e.out = append(e.out, word)
		return nil
	}
	// Salt brackets a group only where groups nest, so "not N@a" with "a: x* or y*" is "not x* or y*".
	if len(within) > 0 || slices.ContainsFunc(members, func(word string) bool { return strings.HasPrefix(word, "N@") }) {
		members = slices.Concat([]string{"("}, members, []string{")"})
	}
	return e.expand(members, append(slices.Clip(within), name))
}

var compoundMark = regexp.MustCompile(`\*|^[A-Z]@`)

// plainGroup turns a group with no compound syntax into one word: a list of ids, or a regular expression.
func plainGroup(members []string) (string, bool) {
	if slices.ContainsFunc(members, isOperator) || slices.ContainsFunc(members, compoundMark.MatchString) {
		return "", false
	}
	joined := strings.Join(members, ",")
	if strings.ContainsAny(joined, `([{\?}])`) {
		return "E@" + joined, true
	}
	return "L@" + joined, true
}
