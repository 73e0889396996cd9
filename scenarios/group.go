package scenarios

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"brine/internal/py/value"
	"brine/internal/salt/match"
)

// Group is a set of like minions.
type Group struct {
	Name            string               `yaml:"name" required:"" doc:"Names it for workloads and faults. By default, ids are NAME-0, NAME-1 and so on."`
	Count           int                  `yaml:"count" min:"1" max:"1000000" doc:"How many minions."`
	Kind            string               `yaml:"kind" enum:"simulated,real" doc:"Simulated in brine's process, or a daemon each."`
	IDStyle         string               `yaml:"ids" doc:"numbered, uuid, or a pattern such as web-{n:02}.example.com, in which n counts from 0."`
	Members         []string             `yaml:"members" doc:"The ids, one by one. A greater count adds minions that are named like them."`
	Match           string               `yaml:"match" doc:"With --inventory, a compound target for the minions that the group takes."`
	Syndic          bool                 `yaml:"syndic" doc:"The members connect to a real syndic of their own, which reports to every master."`
	Config          *value.Map           `yaml:"config" doc:"Minion options, by Salt's own names."`
	Grains          *value.Map           `yaml:"grains" doc:"Grains of every member."`
	VariedGrains    *value.Map           `yaml:"varied_grains" doc:"For each grain a list of values, dealt to the members in turn."`
	SkipFirstPillar bool                 `yaml:"skip_first_pillar" doc:"Simulated minions start without fetching their pillar."`
	SkipOwnJobs     bool                 `yaml:"skip_own_jobs" doc:"Simulated minions run no schedule, mine update or start-up state by themselves."`
	StartCold       bool                 `yaml:"start_cold" doc:"With --learn, simulated minions start with an empty file cache, as new hosts do."`
	Ramp            Rate                 `yaml:"ramp" doc:"How fast simulated minions start. By default, as fast as the master lets them in."`
	Behaviour       map[string]Behaviour `yaml:"behaviour" doc:"How simulated minions answer, by function name or glob."`

	// inventoried has the grains of each of Members, if those come from an inventory.
	inventoried []*value.Map
}

const (
	numbered = "numbered"
	uuid     = "uuid"
)

var (
	numberInID = regexp.MustCompile(`\{n(?::(0\d))?\}`)
	// A count in this pattern would cost every process megabytes of tables.
	idLetters  = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.@:+=-]*$`)
	lastNumber = regexp.MustCompile(`^[^.]*\d|^[^.]*`)
)

const idRule = "have up to 200 letters, digits and the signs _ . @ : + = -, and start with a letter or digit"

// usableID keeps an id safe as a file's name, in a list of targets, and on a command line.
func usableID(id string) bool { return utf8.RuneCountInString(id) <= 200 && idLetters.MatchString(id) }

func (g *Group) setDefaults() { g.Count, g.Kind, g.IDStyle = 1, "simulated", numbered }

// Real reports whether the members are daemons.
func (g Group) Real() bool { return g.Kind == "real" }

func (g Group) hasPattern() bool {
	return g.IDStyle != "" && g.IDStyle != numbered && g.IDStyle != uuid
}

// ID returns the id of member i.
func (g Group) ID(i int) string {
	switch listed := len(g.Members); {
	case i < listed:
		return g.Members[i]
	case listed > 0:
		// More digits in the host's own number keep the id within the globs that match its original.
		original := g.Members[i%listed]
		end := len(lastNumber.FindString(original))
		return fmt.Sprintf("%s%04d%s", original[:end], i/listed, original[end:])
	case g.hasPattern():
		return numberInID.ReplaceAllStringFunc(g.IDStyle, func(field string) string {
			return fmt.Sprintf("%"+strings.Trim(field, "{n:}")+"d", i)
		})
	}
	id := g.Name + "-" + strconv.Itoa(i)
	if g.IDStyle != uuid {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}

// IDs returns the ids of all members.
func (g Group) IDs() []string {
	ids := make([]string, g.Count)
	for i := range ids {
		ids[i] = g.ID(i)
	}
	return ids
}

// Glob matches the ids of the members, and maybe others. It is "" if they have no common form.
func (g Group) Glob() string {
	switch {
	case len(g.Members) > 0 || g.IDStyle == uuid:
		return ""
	case g.hasPattern():
		return numberInID.ReplaceAllString(g.IDStyle, "[0-9]*")
	}
	return g.Name + "-[0-9]*"
}

// GrainsOf returns the grains that the scenario gives member i, under those of the inventory.
func (g Group) GrainsOf(i int) *value.Map {
	grains := g.Grains.Copy()
	for name := range g.VariedGrains.Named() {
		choices := g.VariedGrains.List(name)
		grains.Set(name, choices[i%len(choices)])
	}
	if listed := len(g.inventoried); listed > 0 {
		rename(grains.Update(g.inventoried[i%listed]), g.Members[i%listed], g.ID(i))
	}
	return grains
}

// rename gives the grains of one host the name of another.
func rename(grains *value.Map, from, to string) {
	from, _, _ = strings.Cut(from, ".")
	to, _, _ = strings.Cut(to, ".")
	for _, name := range []string{"id", "host", "fqdn", "nodename", "localhost"} {
		if text := grains.Text(name); text != "" {
			grains.Set(name, strings.Replace(text, from, to, 1))
		}
	}
}

// Validate applies a group's rules. The reader calls it.
func (g *Group) Validate(s *Scenario) error {
	if err := s.checkName("minions", g.Name, s.groupNames); err != nil {
		return err
	}
	for _, other := range s.Minions {
		if rest, ok := strings.CutPrefix(g.Name, other.Name+"-"); ok && rest != "" && rest[0] >= '0' && rest[0] <= '9' {
			return &KeyError{"name", fmt.Sprintf("the ids of %q would look like those of %q; rename one", g.Name, other.Name)}
		}
	}
	for name := range g.VariedGrains.Named() {
		if len(g.VariedGrains.List(name)) == 0 {
			return &KeyError{"varied_grains", fmt.Sprintf("%q needs a list of values", name)}
		}
	}
	if g.Real() && (g.SkipFirstPillar || g.SkipOwnJobs || g.StartCold || g.Ramp > 0 || len(g.Behaviour) > 0) {
		return errors.New("skip_first_pillar, skip_own_jobs, start_cold, ramp and behaviour apply only to simulated minions; remove them or kind: real")
	}
	if _, err := match.Compile("compound", g.Match, match.Options{}); g.Match != "" && err != nil {
		return &KeyError{"match", err.Error()}
	}
	return g.checkIDs()
}

func (g *Group) checkIDs() error {
	for _, id := range g.Members {
		if !usableID(id) {
			return &KeyError{"members", fmt.Sprintf("the id %q must %s", id, idRule)}
		}
	}
	switch {
	case len(g.Members) > 0 && g.IDStyle != numbered:
		return &KeyError{"ids", "does not go with members, which lists the ids"}
	case !g.hasPattern():
	case !numberInID.MatchString(g.IDStyle):
		return &KeyError{"ids", fmt.Sprintf("%q is not numbered, uuid, or a pattern with {n} or {n:02} in it; to name minions one by one, use members", g.IDStyle)}
	case !usableID(g.ID(g.Count - 1)):
		return &KeyError{"ids", fmt.Sprintf("the pattern gives %q, and an id must %s", g.ID(g.Count-1), idRule)}
	}
	return nil
}

// checkDistinctIDs has nothing to do if the groups' names alone make their ids.
func (s *Scenario) checkDistinctIDs() error {
	if !slices.ContainsFunc(s.Minions, func(g Group) bool { return g.hasPattern() || len(g.Members) > 0 }) {
		return nil
	}
	owners := map[string]string{}
	for _, group := range s.Minions {
		for _, id := range group.IDs() {
			if owner, taken := owners[id]; taken {
				return &KeyError{"minions", fmt.Sprintf("the id %s is in %s, and again in %s; each minion needs its own", id, owner, group.Name)}
			}
			owners[id] = group.Name
		}
	}
	return nil
}

// GroupName refers to a group, or to several with commas between their names. The reader checks that they exist.
type GroupName string

// Includes reports whether it refers to a group. The empty name refers to all.
func (n GroupName) Includes(group string) bool {
	return n == "" || slices.Contains(strings.Split(string(n), ","), group)
}

// Group returns the one group of that name, or nil.
func (s *Scenario) Group(name GroupName) *Group {
	for i := range s.Minions {
		if s.Minions[i].Name == string(name) {
			return &s.Minions[i]
		}
	}
	return nil
}

// Groups returns the groups that a name refers to, in the scenario's order, or else all groups.
func (s *Scenario) Groups(name GroupName) []Group {
	if named := slices.DeleteFunc(slices.Clone(s.Minions), func(g Group) bool { return !name.Includes(g.Name) }); len(named) > 0 {
		return named
	}
	return s.Minions
}

// IDs returns the ids of the minions in those groups.
func (s *Scenario) IDs(name GroupName) (ids []string) {
	for _, group := range s.Groups(name) {
		ids = append(ids, group.IDs()...)
	}
	return ids
}

// Count returns how many minions those groups have.
func (s *Scenario) Count(name GroupName) (count int) {
	for _, group := range s.Groups(name) {
		count += group.Count
	}
	return count
}

// Resized returns the overrides that give the fleet that many minions, and keep its mix. Real
// minions stay as they are, and each group keeps one member even if that makes more.
func (s *Scenario) Resized(total int) (overrides []string) {
	simulated := slices.DeleteFunc(slices.Clone(s.Minions), Group.Real)
	left := 0
	for _, group := range simulated {
		left += group.Count
	}
	total -= s.Count("") - left
	// The smallest go first, so that the largest make up for the rounding.
	slices.SortStableFunc(simulated, func(a, b Group) int { return a.Count - b.Count })
	for _, group := range simulated {
		share := max((2*group.Count*total+left)/(2*left), 1)
		overrides = append(overrides, fmt.Sprintf("minions.%s.count=%d", group.Name, share))
		total, left = total-share, left-group.Count
	}
	return overrides
}
