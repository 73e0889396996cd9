package record

import (
	"regexp"
	"slices"
	"strings"

	"brine/internal/py/pycall"
	"brine/internal/py/saltyaml"
	"brine/internal/py/value"
)

// The functions that a recorded scenario calls for what they are.
const (
	ping      = "test-ping"
	stateRun  = "state-apply"
	highstate = "state-highstate"
)

var (
	functionName = regexp.MustCompile(`^[A-Za-z]\w{0,19}\.\w{1,20}$`)
	slsNames     = regexp.MustCompile(`^[\w.,/-]{1,200}$`)
	firstWord    = regexp.MustCompile(`^[A-Za-z]{1,16}`)
	// needsArguments has the functions that a simulated minion knows, and cannot run without what is not kept.
	needsArguments = regexp.MustCompile(`^((test|grains|pillar|mine|event|cp|saltutil|state)\.|cmd\.script$)`)
)

// commonFunctions are Salt's own. Any other name may be a custom module's, or a password typed in the wrong place.
var commonFunctions = strings.Fields(`
	cmd.run cmd.run_all cmd.script cmd.shell cmd.retcode cmd.powershell cp.get_file cp.push disk.usage event.send
	file.file_exists file.read grains.get grains.item grains.items grains.setval mine.get mine.send mine.update
	network.interfaces network.ip_addrs pillar.get pillar.item pillar.items pkg.install pkg.list_pkgs pkg.list_upgrades
	pkg.refresh_db pkg.upgrade pkg.version saltutil.find_job saltutil.kill_job saltutil.refresh_grains saltutil.refresh_pillar
	saltutil.running saltutil.sync_all schedule.list service.restart service.start service.status service.stop
	state.apply state.show_highstate state.show_sls state.single status.uptime sys.doc sys.list_functions system.reboot
	test.arg test.echo test.ping test.sleep test.version`)

// called is a function, as far as it may be written.
type called struct {
	// name is that of its workloads, or "" if it must not be named.
	name string
	// function and sls are set if they are to be kept.
	function, sls string
}

func calledIn(function string, arg []any, keep bool) called {
	switch {
	case function == "state.apply" || function == "state.sls" || function == "state.highstate":
		positional, keywords := saltyaml.JobArguments(arg)
		mods := append(positional, keywords.Get("mods"))[0]
		if list, isList := mods.([]any); isList {
			mods = strings.Join(pycall.Texts(list), ",")
		}
		if function == "state.highstate" || !value.Truthy(mods) {
			return called{name: highstate}
		} else if keep && slsNames.MatchString(value.Str(mods)) {
			return called{name: stateRun, sls: value.Str(mods)}
		}
		return called{name: stateRun}
	case keep && functionName.MatchString(function) && !needsArguments.MatchString(function):
		return called{name: strings.Replace(function, ".", "-", 1), function: function}
	case slices.Contains(commonFunctions, function) || (keep && functionName.MatchString(function)):
		return called{name: strings.Replace(function, ".", "-", 1)}
	}
	return called{}
}
