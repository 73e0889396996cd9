// Package secret keeps the values of a user's pillar, and the contents of their files, out of what a run writes.
package secret

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"brine/internal/py/value"
	"brine/internal/salt/roots"
)

// Hidden stands in for a secret.
const Hidden = "(hidden)"

const (
	// Shorter values, and short plain words, would garble the messages that checks read.
	shortest, shortestWord = 6, 9
	maxValues, maxFile     = 200_000, 8 << 20
)

var (
	// Salt quotes the lines around a mistake between two rules, and PyYAML one line above a caret. Either may come in a repr.
	excerpt     = regexp.MustCompile(`(?s)(\n|\\n) *---(\n|\\n).*?((\n|\\n) *---|$)`)
	caretedLine = regexp.MustCompile(`(?m)\n.*\n *\^$`)
	lineValue   = regexp.MustCompile(`^\s*(?:- +)*(?:[^\s:'"{\[]+:(?:\s+|$))?(.*?)(?:\s+#.*)?\s*$`)
	quoted      = regexp.MustCompile(`'([^']*)'|"([^"]*)"`)
	flowItem    = regexp.MustCompile(`[,\[\]{}]|: `)
	plainWord   = regexp.MustCompile(`^[A-Za-z][a-z]*$`)
)

// Values is a set of secrets. It is safe for concurrent use.
type Values struct {
	known map[string]bool
	// public are the names of minions, files and formulas, which reports go by.
	public   map[string]bool
	replacer *strings.Replacer
}

// InTrees gathers what looks like a value in the pillar's files, which it does not render. The minions' ids are no secret.
func InTrees(pillars, states *roots.Roots, ids []string) *Values {
	v := &Values{known: map[string]bool{}, public: map[string]bool{}}
	for _, id := range ids {
		host, _, _ := strings.Cut(id, ".")
		v.public[host] = true
		for rest, more := id, true; more; _, rest, more = strings.Cut(rest, ".") {
			v.public[rest], v.public["."+rest] = true, true
		}
	}
	for _, tree := range []*roots.Roots{pillars, states} {
		for _, env := range tree.Envs() {
			listing, _ := tree.List(env, "") // The master says so if a tree is too large.
			for _, name := range slices.Concat(listing.Files, listing.Dirs) {
				v.public[name], v.public[strings.ReplaceAll(strings.TrimSuffix(name, ".sls"), "/", ".")] = true, true
			}
		}
	}
	for _, env := range pillars.Envs() {
		listing, _ := pillars.List(env, "")
		for _, name := range listing.Files {
			if text, err := pillars.ReadFile(env, name, maxFile); err == nil && path.Base(name) != "top.sls" && !strings.HasPrefix(name, ".git/") {
				v.addLines(string(text))
			}
		}
	}
	return v.compile()
}

func (v *Values) addLines(text string) {
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		for _, found := range quoted.FindAllStringSubmatch(line, -1) {
			v.add(found[1] + found[2])
		}
		if found := lineValue.FindStringSubmatch(line); found != nil {
			for _, item := range append(flowItem.Split(found[1], -1), found[1]) {
				v.add(strings.Trim(item, ` '"`))
			}
		}
	}
}

func (v *Values) add(text string) {
	if len(text) >= shortest && (len(text) >= shortestWord || !plainWord.MatchString(text)) && !v.public[text] && len(v.known) < maxValues {
		v.known[text] = true
	}
}

// With returns the set with the values of a rendered pillar too.
func (v *Values) With(pillar *value.Map) *Values {
	more := &Values{known: maps.Clone(v.known), public: v.public}
	var visit func(any)
	visit = func(data any) {
		switch data := data.(type) {
		case *value.Map:
			for key, item := range data.Named() {
				if key != "_errors" {
					visit(item)
				}
			}
		case []any:
			for _, item := range data {
				visit(item)
			}
		default:
			for line := range strings.Lines(value.Str(data)) {
				more.add(strings.TrimSpace(line))
			}
		}
	}
	visit(pillar)
	return more.compile()
}

func (v *Values) compile() *Values {
	var pairs []string
	// The longest go first, so that no part of one is left.
	for _, text := range slices.SortedFunc(maps.Keys(v.known), func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }) {
		pairs = append(pairs, text, Hidden)
	}
	v.replacer = strings.NewReplacer(pairs...)
	return v
}

// Redact takes excerpts of files out of a message, and hides each value in the rest.
func (v *Values) Redact(text string) string {
	return v.replacer.Replace(caretedLine.ReplaceAllString(excerpt.ReplaceAllString(text, ""), ""))
}
