// Package targets works out which accepted minions a target means, from the
// grains and pillar that the master last saw.
package targets

import (
	"errors"
	"slices"
	"strings"

	"brine/internal/py/value"
	"brine/internal/salt/match"
	"brine/master/internal/keys"
	"brine/master/internal/miniondata"
)

// Target is a publish's tgt, tgt_type and delimiter.
type Target struct {
	Expression any
	Kind       string
	Delimiter  string
}

// ByID reports whether ids alone decide the target, so that the master cannot be wrong about it.
func (t Target) ByID() bool { return t.Kind == "glob" || t.Kind == "pcre" || t.Kind == "list" }

// Result is whom a target means.
type Result struct {
	Minions []string
	// Missing holds the ids that the target lists but that have no accepted key.
	Missing []string
}

// Resolver resolves targets.
type Resolver struct {
	Keys *keys.Store
	// Data is nil when minion_data_cache is off. Any minion may then match by grain or pillar.
	Data       *miniondata.Store
	Nodegroups *value.Map
}

// Expand returns t without nodegroups, which minions do not know.
func (r Resolver) Expand(t Target) (Target, error) {
	words := t.words()
	switch {
	case t.Kind == "":
		t.Kind = "glob"
		return t, nil
	case t.Kind == "nodegroup":
		words = []string{"N@" + value.Str(t.Expression)}
	case t.Kind != "compound" || !slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word, "N@") }):
		return t, nil
	}
	words, err := match.ExpandNodegroups(words, r.Nodegroups)
	return Target{Expression: value.From(words), Kind: "compound", Delimiter: t.Delimiter}, err
}

func (t Target) words() []string {
	if text, ok := t.Expression.(string); ok {
		return strings.Fields(text)
	}
	return value.NewMap("words", t.Expression).Strings("words")
}

// Resolve returns the minions that will answer t, as far as the master knows.
func (r Resolver) Resolve(t Target) (Result, error) {
	compiled, err := match.Compile(t.Kind, t.Expression, match.Options{Delimiter: t.Delimiter, Nodegroups: r.Nodegroups})
	if err != nil {
		return Result{}, err
	}
	if t.Kind == "list" {
		return r.listed(compiled.IDs()), nil
	}
	accepted, err := r.Keys.AcceptedIDs()
	if err != nil {
		return Result{}, err
	}
	result := Result{Missing: r.missingFromCompound(t)}
	for _, id := range accepted {
		minion, known := r.describe(id, compiled)
		matches, err := compiled.Check(minion)
		if err != nil {
			return Result{}, err
		}
		// Salt also expects an answer to an ipcidr target from a minion whose addresses it has never seen.
		if matches || !known || t.Kind == "ipcidr" && minion.Grains == nil {
			result.Minions = append(result.Minions, id)
		}
	}
	return result, nil
}

// Certain is Resolve without the minions that only may match. Use it to grant something.
func (r Resolver) Certain(t Target) ([]string, error) {
	compiled, err := match.Compile(t.Kind, t.Expression, match.Options{Delimiter: t.Delimiter, Nodegroups: r.Nodegroups})
	if err != nil {
		return nil, err
	}
	accepted, err := r.Keys.AcceptedIDs()
	return slices.DeleteFunc(slices.Clone(accepted), func(id string) bool {
		minion, known := r.describe(id, compiled)
		return !known || !compiled.Match(minion)
	}), err
}

func (r Resolver) describe(id string, target *match.Target) (minion match.Minion, known bool) {
	minion.ID = id
	if r.Data == nil {
		return minion, !target.UsesGrains() && !target.UsesPillar()
	}
	if target.UsesGrains() {
		minion.Grains = r.Data.Get(miniondata.Grains, id)
	}
	if target.UsesPillar() {
		minion.Pillar = r.Data.Get(miniondata.Pillar, id)
	}
	return minion, true
}

// listed looks at the keys of ids alone, so that one minion costs the same in any fleet.
func (r Resolver) listed(ids []string) (result Result) {
	seen := make(map[string]bool, len(ids))
	for _, id := range ids {
		if seen[id] {
			continue
		}
		seen[id] = true
		if _, err := r.Keys.Stat(keys.Accepted, id); err == nil {
			result.Minions = append(result.Minions, id)
		} else {
			result.Missing = append(result.Missing, id)
		}
	}
	return result
}

func (r Resolver) missingFromCompound(t Target) (missing []string) {
	if t.Kind != "compound" {
		return nil
	}
	words := t.words()
	for i, word := range words {
		if list, ok := strings.CutPrefix(word, "L@"); ok && (i == 0 || words[i-1] != "not") {
			missing = append(missing, r.listed(strings.FieldsFunc(list, func(c rune) bool { return c == ',' })).Missing...)
		}
	}
	return missing
}

// ErrProbe refuses a target by which a minion could spell out another's pillar, a letter at a time.
var ErrProbe = errors.New("a minion may target by pillar only with exact values")

// CheckNoProbe returns ErrProbe if t matches pillar by a pattern.
func (t Target) CheckNoProbe() error {
	words := t.words()
	switch t.Kind {
	case "pillar":
		words = []string{"I@" + value.Str(t.Expression)}
	case "pillar_pcre":
		return ErrProbe
	case "compound":
	default:
		return nil
	}
	for _, word := range words {
		if strings.Contains(word, "@") && (word[0] == 'J' || word[0] == 'I' && strings.ContainsAny(word, "*?[")) {
			return ErrProbe
		}
	}
	return nil
}
