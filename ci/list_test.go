package ci_test

import (
	"regexp"
	"testing"

	"brine/ci"
	"brine/internal/exit"
	"brine/internal/host/cachedir"
	"brine/internal/salt/realsalt/salttest"
)

func TestListGivesTheClassOfEachFieldBug(t *testing.T) {
	t.Parallel()
	listed := brine(t, exit.Pass, "list", "scenarios")
	matches(t, listed, `silent-link +default-setting `, `pillar-storm +machine-limit `, `duplicate-job +defect `)
	for _, name := range []string{"regression", "field-bugs"} {
		suite, err := ci.Load(name, ci.Filter{})
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range suite.Cases {
			matches(t, listed, `(?m)^  `+regexp.QuoteMeta(c.Scenario)+` +(defect|default-setting|machine-limit) `)
		}
	}
}

func TestListingTheCachedReleases(t *testing.T) {
	t.Parallel()
	cache := t.TempDir()
	list := func() string {
		return salttest.Run(t, []string{cachedir.Variable + "=" + cache}, salttest.Brine(t), "salt", "list").Stdout
	}
	matches(t, list(), "holds no Salt")
	salttest.WriteTree(t, cache, map[string]string{
		"salt/recipe-2/3008.3/.brine-complete": `{"salt": "3008.3", "python": "3.14.8", "recipe": 2}`,
		"salt/recipe-2/3008.3/bin/python":      "",
		"salt/recipe-2/3006.9/.brine-complete": `{"salt": "3006.9", "python": "3.9.1", "recipe": 2, "differences": ["one", "two"]}`,
		"salt/recipe-2/3006.9/bin/python":      "",
		"salt/recipe-2/3005.1/.brine-complete": `{"salt": "3005.1", "python": "3.9.1", "recipe": 2}`,
		"salt/3008.3/.brine-complete":          `{"salt": "3008.3", "python": "3.11.7"}`,
	})
	matches(t, list(), `3008.3 +3.14.8 .* as it ships\n`, `3006.9 +3.9.1 .* one; two\n`, `3005.1 .* not used: its Python has gone\n`,
		`3008.3 +3.11.7 .* not used: another version of brine installed it\n`)
}
