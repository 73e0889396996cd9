package learn

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"brine/internal/py/value"
	"brine/internal/salt/invented"
	"brine/internal/salt/match"
	"brine/internal/salt/realsalt"
	"brine/internal/salt/trace"
	"brine/scenarios"
)

// maxKinds bounds the time that learning takes.
const maxKinds = 32

// hostGrains differ from host to host, or belong to the running Salt. They decide what a file holds, and not which files a minion asks for.
var hostGrains = regexp.MustCompile(`^(id|host|fqdns?|nodename|localhost|machine_id|server_id|uuid|serialnumber|pid|hwaddr_interfaces|ipv[46]|ip[46]?_\w+|fqdn_ip[46]|kernelparams|salt(path|version\w*)|python\w+|zmqversion)$`)

var digits = regexp.MustCompile(`[0-9]+`)

// member is one simulated minion.
type member struct {
	id     string
	group  *scenarios.Group
	grains *value.Map
	// own are the grains that are not invented.
	own *value.Map
	// digest stands for all of the above.
	digest string
}

// kind is members that ask the master for the same.
type kind struct {
	members []*member
	// model is the one that a real minion plays.
	model *member
	calls []call
}

func membersOf(scenario *scenarios.Scenario, release realsalt.Release) (members []*member) {
	machine := invented.NewMachine()
	for g := range scenario.Minions {
		group := &scenario.Minions[g]
		for i := 0; !group.Real() && i < group.Count; i++ {
			id, own := group.ID(i), value.NewMap().Update(group.Config.Map("grains")).Update(group.GrainsOf(i))
			members = append(members, &member{
				id: id, group: group, own: own, grains: machine.Grains(id, release.String(), []int{release.Major}, own),
				digest: trace.Digest(value.Repr([]any{id, own, value.NewMap().Update(group.Config)})),
			})
		}
	}
	return members
}

// feature is one way to tell members apart.
type feature struct {
	name string
	of   func(*member) string
	// optional is set if it may be a host's own, like a serial number, and is then of no account.
	optional bool
}

// sortIntoKinds splits the members by one feature after another, the weightiest first. It names those that would have made too many kinds.
func sortIntoKinds(members []*member, t *tree, pillars map[string]pillarTraits) (kinds []*kind, untold []string) {
	// The first of a kind is its model, and is also the first in any smaller fleet that has that kind.
	kindOf, count := make([]int, len(members)), 1
	for n, f := range features(members, t.clues, pillars) {
		type class struct {
			kind  int
			trait string
		}
		classes, traits, split := map[class]int{}, map[string]bool{}, make([]int, len(members))
		for i, m := range members {
			c := class{kindOf[i], f.of(m)}
			if _, seen := classes[c]; !seen {
				classes[c] = len(classes)
			}
			split[i], traits[c.trait] = classes[c], true
		}
		const fewestToTell = 5
		switch {
		case f.optional && len(traits) == len(members) && len(members) >= fewestToTell:
		case len(classes) <= max(maxKinds, count) || n == 0:
			kindOf, count = split, len(classes)
		case !slices.Contains(untold, f.name):
			untold = append(untold, f.name)
		}
	}
	for i, m := range members {
		if kindOf[i] == len(kinds) {
			kinds = append(kinds, &kind{model: m})
		}
		kinds[kindOf[i]].members = append(kinds[kindOf[i]].members, m)
	}
	return kinds, untold
}

func features(members []*member, c *clues, pillars map[string]pillarTraits) []feature {
	grain := func(name string) func(*member) string {
		return func(m *member) string { return value.Repr(m.grains.Get(name)) }
	}
	options := map[*scenarios.Group]string{}
	names := map[string]bool{}
	for _, m := range members {
		if options[m.group] == "" {
			options[m.group] = value.Repr(value.NewMap().Update(m.group.Config))
		}
		for _, name := range m.own.Names() {
			names[name] = true
		}
	}
	all := []feature{{name: "their options", of: func(m *member) string { return options[m.group] }}, {name: "the grain os", of: grain("os")}}
	all = append(all, targetFeatures(members, c, true)...)
	all = append(all, feature{name: "the keys of their pillar", of: func(m *member) string { return pillars[m.digest].Shape }})
	all = append(all, targetFeatures(members, c, false)...)
	all = append(all, feature{name: "the grain osmajorrelease", of: grain("osmajorrelease")},
		feature{"the words in their pillar", func(m *member) string { return pillars[m.digest].Words }, true})
	if c.readsIDs {
		all = append(all, feature{"their ids", func(m *member) string { return digits.ReplaceAllString(m.id, "") }, true})
	}
	usual := invented.NewMachine().Grains("", "", nil, nil)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if !hostGrains.MatchString(name) && (c.grainWords[name] || (c.words[name] && !usual.Has(name))) {
			all = append(all, feature{"the grain " + name, grain(name), true})
		}
	}
	return append(all, feature{name: "the files that name them", of: func(m *member) string {
		if c.words[m.id] {
			return m.id
		}
		return ""
	}})
}

// targetFeatures has the targets of the states' top files, or the pillar's. Those that split the fleet most evenly come first.
func targetFeatures(members []*member, c *clues, ofStates bool) (found []feature) {
	minority := map[string]int{}
	for _, target := range c.targets {
		if target.ofStates != ofStates {
			continue
		}
		f := feature{name: "the target " + target.expression, of: func(m *member) string {
			return strconv.FormatBool(target.Match(match.Minion{ID: m.id, Grains: m.grains}))
		}}
		matched := 0
		for _, m := range members {
			if target.Match(match.Minion{ID: m.id, Grains: m.grains}) {
				matched++
			}
		}
		if fewer := min(matched, len(members)-matched); fewer > 0 {
			found, minority[f.name] = append(found, f), max(minority[f.name], fewer)
		}
	}
	slices.SortStableFunc(found, func(a, b feature) int { return cmp.Compare(minority[b.name], minority[a.name]) })
	return found
}

// pillarTraits are digests of what in a member's pillar can decide its requests.
type pillarTraits struct {
	// Shape is of its keys, the lengths of its lists, its booleans, and the top files' targets that go by pillar.
	Shape string `json:"shape"`
	// Words is of the values that are plain words, as roles are and passwords and addresses are not.
	Words string `json:"words"`
}

var plainWord = regexp.MustCompile(`^[a-z][a-z_.-]*$`)

func traitsOf(m *member, pillar *value.Map, c *clues) pillarTraits {
	var shape, words strings.Builder
	host := m.grains.Text("host")
	var visit func(any)
	visit = func(data any) {
		switch data := data.(type) {
		case *value.Map:
			for _, key := range slices.Sorted(slices.Values(data.Names())) {
				shape.WriteString(strings.ReplaceAll(key, host, "") + "{")
				visit(data.Get(key))
				shape.WriteString("}")
			}
		case []any:
			for _, item := range data {
				shape.WriteString(",")
				visit(item)
			}
		case bool:
			shape.WriteString(value.Str(data))
		case string:
			if plainWord.MatchString(data) && !strings.Contains(data, host) {
				words.WriteString(data + " ")
			}
		}
	}
	visit(pillar)
	for _, target := range c.targets {
		if target.UsesPillar() {
			shape.WriteString(strconv.FormatBool(target.Match(match.Minion{ID: m.id, Grains: m.grains, Pillar: pillar})))
		}
	}
	return pillarTraits{trace.Digest(shape.String()), trace.Digest(words.String())}
}
