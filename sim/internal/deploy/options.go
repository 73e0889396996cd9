package deploy

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"brine/internal/exit"
	"brine/internal/py/value"
	"brine/internal/salt/realsalt"
	"brine/internal/salt/saltconf"
	"brine/scenarios"
)

// pinned reports whether an option is brine's alone to set: it says where a daemon listens, connects
// or writes, who it is, or what reaches the log that checks read.
func pinned(name string) bool {
	names := strings.Fields(`id user interface ipv6 ipc_mode master discovery daemon conf_file include default_include
		root_dir pki_dir cachedir sock_dir pidfile token_dir syndic_dir sqlite_queue_dir extension_modules autosign_grains_dir
		key_logfile api_logfile api_pidfile ssh_log_file auto_accept sharedsecret file_client
		source_address source_interface_name enable_fqdns_grains enable_gpu_grains`)
	prefixes := strings.Fields("brine_ log_ rest_ cluster_ syndic_ tcp_master_ master_uri master_ip proxy_")
	return slices.Contains(names, name) || strings.HasSuffix(name, "_port") ||
		slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

// textOptions are those that a scenario may set to text, a list or a map. Salt has hundreds
// of options that take a host, a path or a plug-in, so the harmless ones are listed instead.
// A number or a boolean can name none of those.
func textOptions() []string {
	return strings.Fields(`transport hash_type encryption_algorithm signing_algorithm publish_signing_algorithm
		worker_pools nodegroups peer peer_run publisher_acl publisher_acl_blacklist master_id key_cache
		saltenv pillarenv environment default_top env_order top_file_merging_strategy pillar_source_merging_strategy
		state_output state_aggregate jinja_env jinja_sls_env file_ignore_glob file_ignore_regex pillar_cache_backend
		master_type grains grains_blacklist module_executors disable_modules whitelist_modules pass_to_ext_pillars
		schedule mine_functions startup_states sls_list reactor beacons`)
}

// CheckOptions refuses, as bad input, the master and minion options that a scenario may not set.
func CheckOptions(scenario *scenarios.Scenario) error {
	refuse := func(problem string, steps ...string) error {
		return exit.Badf("%s: %s %s", cmp.Or(scenario.Where(steps...), "the scenario"), strings.Join(steps, "."), problem)
	}
	for name, v := range scenario.Master.Config.Named() {
		if problem := RangeProblem(name, v); problem != "" {
			return refuse(problem, "master", "config", name)
		} else if problem = optionProblem(name, v); problem != "" {
			if !pinned(name) {
				problem += "; put it in a --master-overlay file"
			}
			return refuse(problem, "master", "config", name)
		}
	}
	for _, group := range scenario.Minions {
		for name, v := range group.Config.Named() {
			if problem := cmp.Or(RangeProblem(name, v), optionProblem(name, v)); problem != "" {
				return refuse(problem, "minions", group.Name, "config", name)
			}
		}
	}
	return nil
}

var (
	// A daemon with none of these comes up, and then does no work.
	countOption = regexp.MustCompile(`^(worker_threads|worker_count|file_buffer_size|max_event_size|sock_pool_size|(request_channel|return_retry)_tries)$`)
	timeOption  = regexp.MustCompile(`(^|_)(timeout|interval|delay|timer|wait_time|seconds)(_max)?$|^recon_(default|max)$`)
)

// RangeProblem says why no release of Salt can work with a value, or is "".
func RangeProblem(name string, v any) string {
	config := saltconf.FromMap(saltconf.Master, "", value.NewMap(name, v))
	switch {
	case countOption.MatchString(name) && config.Int(name, 0) < 1:
		return "must be a whole number, 1 or more"
	case timeOption.MatchString(name) && config.Float(name, 0) < 0:
		return "is a time, and cannot be negative"
	case name == "worker_pools":
		pools := config.Map(name)
		for pool := range pools.Named() {
			if count, set := pools.Map(pool).Lookup("worker_count"); set && RangeProblem("worker_count", count) != "" {
				return "must give the pool " + pool + " a worker_count of 1 or more"
			}
		}
	}
	return ""
}

func optionProblem(name string, v any) string {
	switch {
	case name == "log_level":
		return choiceProblem(v, "warning", "info", "debug", "trace")
	case name == "master_type":
		// The type "func" has a module supply the master's address.
		return choiceProblem(v, "str", "failover")
	case name == "rest_cherrypy" && setsOnlyThreads(v):
		return ""
	case pinned(name):
		return "cannot be set: brine sets it, to keep daemons on loopback and within the run's folder"
	}
	switch v.(type) {
	case nil, bool, int64, float64:
		return ""
	}
	if slices.Contains(textOptions(), name) {
		return ""
	}
	return fmt.Sprintf("is %s, but a scenario may set this option only to a number or a boolean, since text could name a host, path or program", value.Repr(v))
}

// setsOnlyThreads is true of the one setting of the API that a scenario may make.
func setsOnlyThreads(v any) bool {
	settings, _ := v.(*value.Map)
	threads, _ := settings.Int("thread_pool")
	return settings.Len() == 1 && threads > 0
}

func choiceProblem(v any, choices ...string) string {
	if text, ok := v.(string); ok && slices.Contains(choices, text) {
		return ""
	}
	return "must be one of " + strings.Join(choices, ", ")
}

// WorkerCount reads the options as the given Salt does, or as the built-in master does if that is nil.
func WorkerCount(options *value.Map, salt *realsalt.Install) int {
	config := saltconf.FromMap(saltconf.Master, "", options)
	if pools := options.Map("worker_pools"); salt != nil && salt.Release.Major >= 3008 && pools.Len() > 0 && config.Bool("worker_pools_enabled", true) {
		total := 0
		for _, name := range pools.Names() {
			total += saltconf.FromMap(saltconf.Master, "", pools.Map(name)).Int("worker_count", 1)
		}
		return total
	}
	workers := config.Int("worker_threads", 5)
	if salt != nil && workers < 3 && (options.Map("peer").Len() > 0 || options.Map("peer_run").Len() > 0) {
		return 3 // Salt raises it, or a peer's request could hold the last worker
	}
	return workers
}

// Reserved reports whether brine must keep its own setting in place of this one.
func Reserved(name string, v any) bool { return pinned(name) && optionProblem(name, v) != "" }

// HasAPI reports whether a scenario asks for salt-api.
func HasAPI(scenario *scenarios.Scenario) bool {
	return scenario.Master.API != "" && scenario.Master.API != "none"
}
