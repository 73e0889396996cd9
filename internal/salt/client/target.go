package client

import (
	"slices"
	"strings"

	"brine/internal/py/value"
	"brine/internal/salt/match"
)

// expandNodegroups turns a target that names nodegroups into a compound one that
// does not, because minions do not know them.
func (c *Client) expandNodegroups(target any, targetType string) (any, string, error) {
	text, isText := target.(string)
	var words []string
	switch {
	case targetType == "nodegroup":
		words = []string{"N@" + value.Str(target)}
	case targetType == "compound" && isText:
		words = strings.Fields(text)
	case targetType == "compound":
		words = value.NewMap("words", target).Strings("words")
	}
	if !slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "N@") }) {
		return target, targetType, nil
	}
	words, err := match.ExpandNodegroups(words, c.options.Nodegroups)
	return strings.Join(words, " "), "compound", err
}
