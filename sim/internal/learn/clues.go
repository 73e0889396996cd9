package learn

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
	"brine/internal/salt/match"
)

const maxWords, maxTargets = 2_000_000, 2000

var (
	word = regexp.MustCompile(`[\w][\w.-]*`)
	// aboutGrains finds the lines on which a common word, such as domain, may be the grain of that name.
	aboutGrains = regexp.MustCompile(`(?i)grain|[GP]@|config\W+(get|option)`)
	testsID     = regexp.MustCompile(`salt\W+match\.|(grains|opts)\W+(get\W+)?(id|host|fqdn|nodename)['"\])]*\s*(\.(split|starts|ends|partition)|\[|==|!=|in\b|\|\s*regex)|\bin\s+(grains|opts)\W+(get\W+)?(id|host|fqdn|nodename)\b`)
	targetLine  = regexp.MustCompile(`(?m)^\s+['"]?([^\s#-].*?)['"]?\s*:\s*(?:\[.*|#.*)?$`)
	matchLine   = regexp.MustCompile(`match:\s*['"]?(\w+)`)
	statement   = regexp.MustCompile(`(?s)\{%.*?%\}|\{#.*?#\}`)
)

// clues are what the text of the trees shows of how they tell minions apart. They err toward too many.
type clues struct {
	topName string
	options match.Options
	// words are all that occur, in files and their paths, and grainWords those on a line about grains.
	words, grainWords map[string]bool
	// targets are those of the top files, in the order of reading.
	targets []topTarget
	// readsIDs is set if a template takes ids apart, or a top file is one.
	readsIDs bool
}

type topTarget struct {
	*match.Target
	expression string
	ofStates   bool
}

func newClues(master *value.Map) *clues {
	return &clues{
		topName: path.Base(cmp.Or(master.Text("state_top"), "top.sls")), options: match.Options{Nodegroups: master.Map("nodegroups")},
		words: map[string]bool{}, grainWords: map[string]bool{},
	}
}

func (c *clues) read(ofStates bool, name, text string) {
	for line := range strings.Lines(strings.TrimSuffix(name, path.Ext(name)) + "\n" + text) {
		isAboutGrains := aboutGrains.MatchString(line)
		for _, whole := range word.FindAllString(line, -1) {
			for _, found := range append(strings.Split(whole, "."), whole) {
				if !c.words[found] && len(c.words) < maxWords {
					c.words[strings.Clone(found)] = true
				}
				if isAboutGrains {
					c.grainWords[strings.Clone(found)] = true
				}
			}
		}
	}
	c.readsIDs = c.readsIDs || testsID.MatchString(text)
	if path.Base(name) == c.topName {
		c.readTop(ofStates, text)
	}
}

// readTop goes by lines as well as by YAML, since a template may be neither valid YAML nor free of repeated keys.
func (c *clues) readTop(ofStates bool, text string) {
	plain := statement.ReplaceAllString(text, "")
	parsed, err := saltyaml.Parse("", plain)
	c.readsIDs = c.readsIDs || plain != text || err != nil || strings.HasPrefix(text, "#!") || strings.Contains(text, "{{")
	var expressions []string
	top, _ := parsed.(*value.Map)
	for env := range top.Named() {
		expressions = append(expressions, top.Map(env).Names()...)
	}
	for _, found := range targetLine.FindAllStringSubmatch(plain, -1) {
		expressions = append(expressions, found[1])
	}
	kinds := []string{"compound"}
	for _, found := range matchLine.FindAllStringSubmatch(plain, -1) {
		kinds = append(kinds, found[1])
	}
	slices.Sort(expressions)
	slices.Sort(kinds)
	for _, kind := range slices.Compact(kinds) {
		for _, expression := range slices.Compact(slices.Clone(expressions)) {
			if target, err := match.Compile(kind, expression, c.options); err == nil && len(c.targets) < maxTargets {
				c.targets = append(c.targets, topTarget{target, expression, ofStates})
			}
		}
	}
}
