package modules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"brine/internal/py/pycall"
	"brine/internal/py/value"
	"brine/internal/salt/match"
	"brine/minion/internal/state"
)

func sysModule() module {
	executable := func(s *session) []string { return s.functions.names() }
	states := func(*session) []string { return slices.Sorted(maps.Keys(state.Signatures())) }
	return module{
		"sys.doc":                  {"*names", "Describe functions.", sysDoc},
		"sys.list_functions":       {"*names", "List the execution functions.", listing(executable, false)},
		"sys.list_modules":         {"*names", "List the execution modules.", listing(executable, true)},
		"sys.list_state_functions": {"*names", "List the state functions.", listing(states, false)},
		"sys.list_state_modules":   {"*names", "List the state modules.", listing(states, true)},
	}
}

func (m module) names() []string { return slices.Sorted(maps.Keys(m)) }

func (m module) doc(name string) string {
	return fmt.Sprintf("%s\n\n    %s(%s)\n", m[name].summary, name, m[name].signature.Supported())
}

func (m module) docs(patterns ...string) *value.Map {
	docs := value.NewMap()
	for _, name := range chosen(m.names(), patterns) {
		docs.Set(name, m.doc(name))
	}
	return docs
}

// chosen keeps the functions that any pattern, a module's name or a glob, means. No pattern means all.
func chosen(names, patterns []string) []string {
	return slices.DeleteFunc(names, func(name string) bool {
		return len(patterns) > 0 && !slices.ContainsFunc(patterns, func(pattern string) bool {
			return match.Glob(pattern, name) || strings.HasPrefix(name, pattern+".")
		})
	})
}

func sysDoc(s *session, a pycall.Args) (any, error) {
	return s.functions.docs(pycall.Texts(a.Rest)...), nil
}

func listing(all func(*session) []string, modulesOnly bool) handler {
	return func(s *session, a pycall.Args) (any, error) {
		names := chosen(all(s), pycall.Texts(a.Rest))
		if modulesOnly {
			for i, name := range names {
				names[i], _, _ = strings.Cut(name, ".")
			}
		}
		return slices.Compact(names), nil
	}
}
