package scenarios

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Suite is a list of runs, each with the verdict that it should get.
type Suite struct {
	Name     string `yaml:"name" doc:"Names the suite in reports. By default, the file's name."`
	Summary  string `yaml:"summary" doc:"What the suite is for."`
	Cases    []Case `yaml:"cases" required:"" doc:"The runs."`
	Parallel int    `yaml:"parallel" min:"1" max:"256" doc:"How many cases run at a time, unless --parallel says otherwise. By default, one."`
}

// Case is a scenario, a target and an expected verdict.
type Case struct {
	Name       string    `yaml:"name" doc:"Names the case and its folder. By default, made from the scenario and the target."`
	Scenario   string    `yaml:"scenario" required:"" doc:"A catalogue name, or a file relative to the suite."`
	Salt       string    `yaml:"salt" doc:"A release of Salt, or a folder relative to the suite. By default, the built-in master and minion."`
	SaltMaster string    `yaml:"salt_master" doc:"As salt, for the master alone."`
	SaltMinion string    `yaml:"salt_minion" doc:"As salt, for real minions alone."`
	Quirks     []string  `yaml:"quirks" doc:"Quirks of the built-in master and minion."`
	Set        []string  `yaml:"set" doc:"Changes to the scenario, each as PATH=VALUE."`
	Expect     string    `yaml:"expect" enum:"pass,fail,inconclusive" doc:"The verdict. By default fail if fails is given, and otherwise pass."`
	Fails      []string  `yaml:"fails" doc:"The checks that a known bug must fail."`
	Causes     []string  `yaml:"causes" doc:"Causes that must be among the violations of those checks."`
	MayFail    []string  `yaml:"may_fail" doc:"Other checks that the same bug sometimes fails."`
	Allow      []Pattern `yaml:"allow" doc:"Known defects and other trouble, as regular expressions for their signatures. They add to the scenario's."`
	NeedsSalt  int       `yaml:"needs_salt" min:"2016" doc:"The first series of real Salt that has what the case tests. On any other target it is left out."`
	Attempts   int       `yaml:"attempts" min:"1" max:"10" doc:"How many runs a known race gets to show."`
	Tags       []string  `yaml:"tags" doc:"Words to select the case by."`
}

// ParseSuite reads a suite from the contents of the file at path. It does not read the scenarios.
func ParseSuite(path string, data []byte) (*Suite, error) {
	root, err := parseTree(data)
	if err != nil {
		return nil, inFile(path, err)
	}
	suite := &Suite{Name: strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))}
	d := &decoder{}
	if err := d.mapping(root, "the suite", suite); err != nil {
		return nil, inFile(path, err)
	}
	named := map[string]bool{}
	for i, node := range child(root, "cases").Content {
		c := &suite.Cases[i]
		c.fillDefaults()
		err := c.consistent()
		// Some file systems would give one folder to names that differ only in case.
		if name := strings.ToLower(c.Name); named[name] {
			err = &KeyError{"name", "an earlier case has this name; give each its own"}
		} else {
			named[name] = true
		}
		if err != nil {
			return nil, inFile(path, locate(node, fmt.Sprintf("case %q", c.Name), err))
		}
	}
	return suite, nil
}

var (
	caseNamePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]{0,127}$`)
	notInCaseName   = regexp.MustCompile(`[^A-Za-z0-9_.]+`)
)

func (c *Case) fillDefaults() {
	c.Attempts = cmp.Or(c.Attempts, 1)
	if len(c.Fails) > 0 {
		c.Expect = cmp.Or(c.Expect, "fail")
	}
	c.Expect = cmp.Or(c.Expect, "pass")
	if c.Name == "" {
		scenario := strings.TrimSuffix(filepath.Base(c.Scenario), filepath.Ext(c.Scenario))
		parts := slices.Concat([]string{scenario, c.Salt, c.SaltMaster, c.SaltMinion}, c.Quirks)
		c.Name = strings.Trim(notInCaseName.ReplaceAllString(strings.Join(parts, "-"), "-"), "-._")
	}
}

func (c *Case) consistent() error {
	switch {
	case !caseNamePattern.MatchString(c.Name):
		return &KeyError{"name", "use up to 128 letters, digits, dots, hyphens and underscores, starting with a letter or digit"}
	case c.Expect == "fail" && len(c.Fails) == 0:
		return &KeyError{"expect", "name the checks that must fail, as in fails: [intact], so that another failure is not taken for the known one"}
	case c.Expect != "fail" && len(c.Fails)+len(c.MayFail)+len(c.Causes) > 0:
		return &KeyError{"expect", "fails, may_fail and causes describe a known bug, which needs fails and cannot be expected to be " + c.Expect}
	case c.Expect != "fail" && c.Attempts > 1:
		return &KeyError{"attempts", "only a known bug gets more than one attempt, since a second try would hide a failure"}
	case c.Salt != "" && c.SaltMaster+c.SaltMinion != "":
		return &KeyError{"salt", "give either this, or salt_master and salt_minion"}
	}
	return nil
}
