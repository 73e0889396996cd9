package saltyaml

import (
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"
)

// yaml.v3 scans a few things otherwise than the libyaml that Salt uses. Only the
// parser knows whether they stand in a place where that matters, so it is given
// stand-ins that are valid everywhere, and the tree is put right afterwards.
// The marks are code points that Unicode keeps for a program's own use.
const (
	slashMark    = "\ufdd0"
	quoteMark    = "\ufdd1"
	questionMark = "\ufdd2"
)

// bareTag stands in for a lone "!", which yaml.v3 drops. A tag must be ASCII.
const bareTag = "!brine-bare-tag"

var (
	// JSON's escape \/ is valid in Salt, and \' is not. Both become \a and a mark.
	escapeDisguiser = strings.NewReplacer(`\/`, `\a`+slashMark, `\'`, `\a`+quoteMark+`'`)
	// Within brackets yaml.v3 ends a word at "?", as in [http://host/?q=1].
	innerQuestions = regexp.MustCompile(`[^\s,:\[{?\x{85}\x{2028}\x{2029}\x{feff}]\?+`)
	loneBang       = regexp.MustCompile(`(^|\s)!(\s|$)`)
	anyMark        = regexp.MustCompile(`[\x{fdd0}-\x{fdd2}]|(?i)\\u(?:0000)?fdd[0-2]|` + bareTag)
	restorer       = strings.NewReplacer("\a"+slashMark, "/", "a"+slashMark, "/", "a"+quoteMark, "", questionMark, "?", bareTag, "!")
)

// disguise reports whether it changed the text.
func disguise(text string) (string, bool) {
	changed := escapeDisguiser.Replace(text)
	if strings.Contains(changed, "?") {
		changed = innerQuestions.ReplaceAllStringFunc(changed, func(word string) string { return strings.ReplaceAll(word, "?", questionMark) })
	}
	if strings.Contains(changed, "!") {
		changed = loneBang.ReplaceAllString(changed, "${1}"+bareTag+"${2}")
	}
	if changed == text || anyMark.MatchString(text) {
		return text, false
	}
	return changed, true
}

// reconcile undoes disguise, and refuses what only yaml.v3 would take.
func reconcile(node *yaml.Node, disguised, inBrackets bool) *Error {
	if disguised {
		if strings.Contains(node.Value, "\a"+quoteMark) {
			return faultAt(node, `found unknown escape character; within double quotes write ' with no backslash`)
		}
		node.Value = restorer.Replace(node.Value)
	}
	if inBrackets && node.Style&^yaml.TaggedStyle == 0 && strings.HasSuffix(node.Value, ":") {
		return faultAt(node, "found unexpected ':'; put a space after it, or quote the text")
	}
	if node.Style == 0 && strings.HasPrefix(node.Value, byteOrderMark) {
		return faultAt(node, "found a byte order mark inside the document; save included files as UTF-8 without one")
	}
	if disguised && node.Tag == bareTag {
		untag(node)
	}
	for _, child := range node.Content {
		if fault := reconcile(child, disguised, node.Style&yaml.FlowStyle != 0); fault != nil {
			return fault
		}
	}
	return nil
}

// untag reads "!" as Salt does: alone it is empty text, and before a scalar it undoes any quotes.
func untag(node *yaml.Node) {
	switch {
	case node.Kind == yaml.MappingNode:
		node.Tag = "!!map"
	case node.Kind == yaml.SequenceNode:
		node.Tag = "!!seq"
	case node.Value == "" && node.Style == yaml.TaggedStyle:
		node.Tag = "!!str"
	default:
		node.Style = 0
	}
}
