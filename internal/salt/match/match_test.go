package match_test

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/match"
	"brine/internal/salt/realsalt/salttest"
	"brine/internal/salt/saltconf"
)

func readFleet(t testing.TB) (minions []match.Minion, options match.Options) {
	t.Helper()
	loaded, err := saltyaml.LoadFile("testdata/fleet.yaml")
	if err != nil {
		t.Fatal(err)
	}
	fleet := loaded.(*value.Map)
	for _, id := range fleet.Map("minions").Names() {
		data := fleet.Map("minions").Map(id)
		minions = append(minions, match.Minion{ID: id, Grains: data.Map("grains"), Pillar: data.Map("pillar")})
	}
	return minions, match.Options{Nodegroups: fleet.Map("nodegroups")}
}

// A target that brine refuses must be one that Salt matches to nobody.
func TestSaltMatchesTheSameMinions(t *testing.T) {
	minions, options := readFleet(t)
	lines := salttest.Corpus(t, "testdata/targets.txt")
	for i, salt := range salttest.Ask(t, "testdata/oracle.py", lines) {
		kind, expression, _ := strings.Cut(lines[i], " ")
		target, err := match.Compile(kind, expression, options)
		var ids []string
		for _, minion := range minions {
			if err == nil && target.Match(minion) {
				ids = append(ids, minion.ID)
			}
		}
		if strings.Join(ids, " ") != salt.Text || salt.Error != "" && err == nil {
			t.Errorf("%s\nbrine: %v %v\n salt: %v", lines[i], ids, err, salt)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	groups := value.NewMap("loop", "a or N@loop", "g0", "a*")
	for i := range 30 {
		previous := "N@g" + value.Str(i)
		groups.Set("g"+value.Str(i+1), previous+" or "+previous)
	}
	for _, c := range []struct {
		kind       string
		expression any
		want       string
	}{
		{"grian", "a:b", `did you mean "grain"`},
		{"glob", []any{"a"}, "expected text"},
		{"compound", "(a or b) c", "parentheses need spaces"},
		{"compound", "", "a target is missing"},
		{"compound", strings.Repeat("( ", 1000), "nested deeper than 200"},
		{"nodegroup", "loop", "contains itself"},
		{"nodegroup", "g30", "more than 100000 words"},
		{"ipcidr", "10.0.0.5/24", "the network is 10.0.0.0/24"},
		{"grain", strings.Repeat("*:", 20), "wildcard keys"},
		{"pcre", `\p{L}`, `the escape \p is not supported`},
	} {
		if _, err := match.Compile(c.kind, c.expression, match.Options{Nodegroups: groups}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %.30v: got %v, want %q", c.kind, c.expression, err, c.want)
		}
	}
}

func TestEndlessPatternMatchesNobodyEvenNegated(t *testing.T) {
	target, err := match.Compile("compound", `not E@(\w+\s?)+(?<!x)\1!$`, match.Options{})
	if err != nil {
		t.Fatal(err)
	}
	minion := match.Minion{ID: strings.Repeat("a", 60) + "-!"}
	for range 1000 {
		if _, err := target.Check(minion); err == nil || target.Match(minion) {
			t.Fatalf("got a match, or the error %v", err)
		}
	}
}

func TestOneTargetServesManyGoroutines(t *testing.T) {
	minions, options := readFleet(t)
	target, err := match.Compile("compound", []any{`E@web-\d`, "and", "P@os:ubu"}, options)
	if err != nil || !target.UsesGrains() || target.UsesPillar() || target.IDs() != nil {
		t.Fatalf("got %+v, %v", target, err)
	}
	var group sync.WaitGroup
	for i := range 64 {
		group.Go(func() {
			if minion := minions[i%len(minions)]; target.Match(minion) != (minion.ID == "web-1") {
				t.Errorf("wrong answer for %s", minion.ID)
			}
		})
	}
	group.Wait()
}

func TestOptionsAndListForms(t *testing.T) {
	minions, _ := readFleet(t)
	config := saltconf.FromMap(saltconf.Master, "", value.NewMap("nodegroups", []any{value.NewMap("a", "web*")}))
	options := match.Options{Delimiter: "|", Nodegroups: match.Nodegroups(config)}
	for _, c := range []struct {
		kind, expression string
		want             bool
	}{
		{"grain", "net|lo|ip|127.*", true}, {"nodegroup", "a", true},
		{"compound", "I@site:n*", true}, {"compound_pillar_exact", "I@site:n*", false},
	} {
		if target, err := match.Compile(c.kind, c.expression, options); err != nil || target.Match(minions[0]) != c.want {
			t.Errorf("%v: %v", c, err)
		}
	}
	listed, _ := match.Compile("list", []string{"b", "web-1"}, options)
	if !slices.Equal(listed.IDs(), []string{"b", "web-1"}) || !listed.Match(minions[0]) {
		t.Errorf("got the ids %v", listed.IDs())
	}
}

func FuzzCompile(f *testing.F) {
	minions, options := readFleet(f)
	for _, line := range salttest.Corpus(f, "testdata/targets.txt") {
		kind, expression, _ := strings.Cut(line, " ")
		f.Add(uint8(slices.Index(match.Kinds(), kind)), expression)
	}
	f.Fuzz(func(t *testing.T, kind uint8, expression string) {
		target, err := match.Compile(match.Kinds()[int(kind)%len(match.Kinds())], expression, options)
		if err != nil {
			return
		}
		for _, minion := range minions {
			if matched, err := target.Check(minion); err == nil && matched != target.Match(minion) {
				t.Errorf("two answers for %s", minion.ID)
			}
		}
	})
}
