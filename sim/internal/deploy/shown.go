package deploy

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"brine/internal/py/value"
	"brine/sim/history"
)

// hidden stands in results for a value that may be a secret.
const hidden = "(hidden)"

var (
	secretName = regexp.MustCompile(`(?i)pass(wd|word|phrase)?$|pwd|secret|(token|key|pin)$`)
	// plainOptions hold text that is never a secret. Any other text may be one, or have one in a URL.
	plainOptions = strings.Fields(`transport hash_type encryption_algorithm signing_algorithm publish_signing_algorithm
		worker_pools nodegroups peer peer_run key_cache saltenv pillarenv environment default_top env_order state_top
		top_file_merging_strategy pillar_source_merging_strategy pillar_cache_backend state_output state_aggregate renderer
		file_ignore_glob file_ignore_regex file_roots pillar_roots fileserver_backend gitfs_provider gitfs_base gitfs_root
		master_job_cache ext_job_cache event_return cache log_level master_type module_executors startup_states sls_list`)
)

// ShowOption describes an option for the result, without anything that may be a secret.
func ShowOption(of, name string, v any, from string) history.Option {
	switch v := v.(type) {
	case nil, bool:
		return shownAs(of, name, v, from)
	case int64, int, float64:
		if !secretName.MatchString(name) {
			return shownAs(of, name, v, from)
		}
	case []any:
		if name == "ext_pillar" {
			sources := []any{}
			for _, entry := range v {
				settings, _ := entry.(*value.Map)
				for source := range settings.Named() {
					sources = append(sources, value.NewMap(source, hidden))
				}
			}
			return shownAs(of, name, sources, from)
		}
	}
	if !slices.Contains(plainOptions, name) {
		v = hidden
	}
	return shownAs(of, name, v, from)
}

func shownAs(of, name string, v any, from string) history.Option {
	text, err := value.ToJSON(v)
	if err != nil || !json.Valid(text) { // JSON has no word for infinity.
		text, _ = value.ToJSON(value.Repr(v))
	}
	return history.Option{Of: of, Name: name, Value: text, From: from}
}
