package fault

import (
	"brine/internal/event"
	"brine/scenarios"
	"brine/sim/internal/proxy"
)

// Destroys says which requests of which group, or for "" of all, a fault can leave without an answer.
// A crash takes whatever the master held at the time.
func Destroys(f scenarios.Fault) (group scenarios.GroupName, request event.Request, crash, destroys bool) {
	var scope messageScope
	switch options := f.Options.(type) {
	case *masterDown, *killWorker:
		return "", event.AnyRequest, true, true
	case *halfOpen:
		return options.Minions, event.AnyRequest, true, options.ofMinions()
	case *drop:
		scope = options.messageScope
	case *truncate:
		scope = options.messageScope
	case *reset:
		scope = options.messageScope
	}
	onlyJobs := scope.Direction == string(proxy.Job) || scope.Request == string(proxy.Publish)
	return scope.Minions, event.Request(scope.Request), false, scope.ofMinions() && !onlyJobs
}
