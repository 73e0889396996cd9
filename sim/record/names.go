package record

import (
	"slices"
	"strings"
)

// The two functions that a recorded scenario calls for what they are.
const (
	ping     = "test-ping"
	stateRun = "state-apply"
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

// knownName returns what a function's workload is called, if the function may be named.
func knownName(function string) (string, bool) {
	if function == "state.sls" || function == "state.highstate" {
		return stateRun, true
	}
	if !slices.Contains(commonFunctions, function) {
		return "", false
	}
	return strings.Replace(function, ".", "-", 1), true
}
