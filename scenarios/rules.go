package scenarios

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	maxMinions     = 1_000_000
	maxRealMinions = 1000
	maxSyndics     = 16
	// maxSubmissions bounds what one workload can plan.
	maxSubmissions = 1e9
)

// namePattern keeps names safe in ids, globs, paths and SLS names.
var namePattern = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`)

func (s *Scenario) setDefaults() {
	s.Drain, s.Startup = 30*time.Second, 90*time.Second
	s.Master = Master{Count: 1, API: "none"}
}

func (w *Workload) setDefaults() { w.Arrivals = "even" }

// fillNames gives each unnamed workload and fault the name of its kind, numbered from the second.
func (s *Scenario) fillNames() {
	count := map[string]int{}
	fill := func(name *string, list, kind string) {
		if *name != "" {
			return
		}
		*name = kind
		if count[list+kind]++; count[list+kind] > 1 {
			*name += "-" + strconv.Itoa(count[list+kind])
		}
	}
	for i := range s.Workloads {
		fill(&s.Workloads[i].Name, "workloads", s.Workloads[i].Kind)
	}
	for i := range s.Faults {
		fill(&s.Faults[i].Name, "faults", s.Faults[i].Kind)
	}
}

func namesOf[T any](items []T, name func(T) string) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return names
}

func (s *Scenario) groupNames() []string {
	return namesOf(s.Minions, func(g Group) string { return g.Name })
}

func (s *Scenario) workloadNames() []string {
	return namesOf(s.Workloads, func(w Workload) string { return w.Name })
}

func (s *Scenario) faultNames() []string {
	return namesOf(s.Faults, func(f Fault) string { return f.Name })
}

// checkName counts a list's names once, so that its time grows with the file and no faster.
func (s *Scenario) checkName(list, name string, all func() []string) error {
	if !namePattern.MatchString(name) {
		return &KeyError{"name", fmt.Sprintf("%q must be up to 64 letters, digits, hyphens and underscores, and start with a letter or digit", name)}
	}
	uses := s.nameUses[list]
	if uses == nil {
		uses = map[string]int{}
		for _, each := range all() {
			uses[plainName(each)]++
		}
	}
	if s.nameUses != nil {
		s.nameUses[list] = uses
	}
	if uses[plainName(name)] > 1 {
		return &KeyError{"name", fmt.Sprintf("%q is used twice; give each its own name", name)}
	}
	return nil
}

// Validate applies the rules that span the whole scenario. The reader calls it.
func (s *Scenario) Validate(*Scenario) error {
	total, daemons, syndics := 0, 0, 0
	for _, group := range s.Minions {
		if group.Syndic {
			syndics++
		}
		if total += group.Count; group.Real() {
			daemons += group.Count
		}
	}
	if total > maxMinions || daemons > maxRealMinions {
		return &KeyError{"minions", fmt.Sprintf("%d minions, %d of them real, is above the limit of %d and %d", total, daemons, maxMinions, maxRealMinions)}
	}
	if s.Master.Cluster && (s.Master.Count < 2 || syndics > 0) {
		return &KeyError{"master", "a cluster needs a count of 2 or more, and can have no syndic"}
	}
	if syndics > maxSyndics {
		return &KeyError{"minions", fmt.Sprintf("%d groups have a syndic, which is above the limit of %d", syndics, maxSyndics)}
	}
	for name, files := range map[string]map[string]string{"files": s.Files, "pillar": s.Pillar} {
		for path := range files {
			if !filepath.IsLocal(path) || filepath.Clean(path) != path || path == "." || strings.ContainsAny(path, "\\\x00") {
				return &KeyError{name, fmt.Sprintf("%q must be a plain relative path, such as web/init.sls", path)}
			}
		}
	}
	return s.checkDistinctIDs()
}

// fitWindow checks that a window starts within the load, and ends it with the load at the latest.
func fitWindow(at time.Duration, length *time.Duration, s *Scenario) error {
	if at >= s.Duration {
		return &KeyError{"at", fmt.Sprintf("%v is not before the end of the load, at %v", at, s.Duration)}
	}
	if *length == 0 || *length > s.Duration-at {
		*length = s.Duration - at
	}
	return nil
}

// Validate applies a workload's rules and fills in its group and length. The reader calls it.
func (w *Workload) Validate(s *Scenario) error {
	if err := s.checkName("workloads", w.Name, s.workloadNames); err != nil {
		return err
	}
	if w.Minions == "" {
		if _, forAll := w.Options.(interface{ UsesEveryGroup() }); len(s.Minions) > 1 && !forAll {
			return fmt.Errorf("needs \"minions\", one of: %s", strings.Join(s.groupNames(), ", "))
		}
		w.Minions = GroupName(s.Minions[0].Name)
	}
	groups := s.Groups(w.Minions)
	if i := slices.IndexFunc(groups, func(g Group) bool { return g.Syndic }); i >= 0 && w.Kind != "job" {
		return &KeyError{"kind", fmt.Sprintf("%s is behind a syndic, and so takes only kind: job", groups[i].Name)}
	}
	if err := fitWindow(w.At, &w.For, s); err != nil {
		return err
	}
	return w.checkPace(s.Count(w.Minions))
}

func (w *Workload) checkPace(members int) error {
	paces := slices.DeleteFunc([]bool{w.Rate > 0, w.Concurrency > 0, w.Burst > 0, w.EveryMinion > 0}, func(given bool) bool { return !given })
	if w.EveryMinion > 0 {
		w.Rate = Rate(float64(members) / w.EveryMinion.Seconds())
	}
	switch {
	case len(paces) != 1:
		return errors.New("give exactly one of rate, concurrency, burst and every_minion")
	case w.EveryMinion > 0 && w.RampTo > 0, w.Rate == 0 && (w.RampTo > 0 || w.Arrivals != "even"):
		return errors.New("ramp_to and arrivals go with rate")
	case w.Rate > 0 && w.Every > 0:
		return &KeyError{"every", "goes with burst or concurrency"}
	case float64(max(w.Rate, w.RampTo))*w.For.Seconds() > maxSubmissions,
		w.Every > 0 && float64(w.Burst)*float64(w.For/w.Every) > maxSubmissions:
		return fmt.Errorf("plans more than the limit of %d submissions", int64(maxSubmissions))
	}
	return nil
}

// Validate applies a fault's rules and fills in its length. The reader calls it.
func (f *Fault) Validate(s *Scenario) error {
	if err := s.checkName("faults", f.Name, s.faultNames); err != nil {
		return err
	}
	return fitWindow(f.At, &f.For, s)
}
