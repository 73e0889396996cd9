// Package release is the one table of what differs between the minions of Salt's releases.
package release

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"brine/internal/wire/channel"
)

// Release is how the minions of one version of Salt behave on the wire.
type Release struct {
	Version string
	// Numbers are the version's parts, as in the grain saltversioninfo.
	Numbers []int
	Habits
}

// Habits are what a master can tell releases apart by.
type Habits struct {
	// AuthTimeout is the default of auth_timeout.
	AuthTimeout time.Duration
	// Resends: a request that times out, or whose reply is garbled, is sent again at once. Before, a further try only made the wait longer.
	Resends bool
	// KeepsConnection: returns and events take turns on one lasting connection, instead of opening one each.
	KeepsConnection bool
	// ReturnsUser: a return names the user who published the job.
	ReturnsUser bool
	// Stamped are the requests that carry a _stamp, from having crossed the minion's own bus.
	Stamped []string
	// SendsExtraData: a pillar request has extra_minion_data.
	SendsExtraData bool
	// RegistersResources: _register_resources follows the start and each pillar refresh.
	RegistersResources bool
	// StartsOver: one that has lost its subscription signs in and announces itself again, as at its start.
	StartsOver bool
	// GreetsTwice: one that subscribes again on TCP sends a start event for the connection, and then those of its start.
	GreetsTwice bool

	// FileConnections says how a job spreads its requests over connections.
	FileConnections FileConnections
	// FindsFiles: _file_find follows the _file_hash that decides on a fetch.
	FindsFiles bool
	// StateOpening and HighstateOpening are the requests that a state run starts with.
	StateOpening, HighstateOpening []string
	// TopsCommand asks for the master's additions to the top file.
	TopsCommand string
	// Syncs is how many kinds of custom module a highstate looks for, each with a
	// _file_list on a connection of its own.
	Syncs int
	// SourceHashes is how often file.managed asks for its source's hash before it fetches it.
	SourceHashes int
	// RecurseOpening are the listings that file.recurse asks for before that of its files.
	RecurseOpening []Listing
}

// FileConnections is a way to spread a job's requests, the pillar's aside.
type FileConnections int

// The ways that releases have had.
const (
	// PerStage: one for the state files, one for each one's imports, and one for the states.
	PerStage FileConnections = iota
	PerRequest
	PerJob
)

// Listing is a request for the names in a whole environment, or only under a state's source.
type Listing struct {
	Cmd      string
	Narrowed bool
}

// history lists what changed in each series, oldest first.
func history() []change {
	const opts, envs, list, dirs, pillar = "_master_opts", "_file_envs", "_file_list", "_dir_list", "_pillar"
	return []change{
		{2016, func(h *Habits) {
			h.AuthTimeout, h.TopsCommand, h.Syncs, h.SourceHashes = time.Minute, "_ext_nodes", 12, 2
			h.StateOpening, h.HighstateOpening = []string{opts, envs, envs, list, pillar}, []string{opts, envs, envs, list, pillar, envs, envs}
			h.RecurseOpening = []Listing{{Cmd: list}, {Cmd: dirs}, {Cmd: dirs}}
		}},
		{2017, func(h *Habits) {
			h.AuthTimeout, h.FindsFiles, h.Syncs, h.SourceHashes = 5*time.Second, true, 13, 1
			h.StateOpening, h.HighstateOpening = []string{opts, envs, list, pillar}, []string{opts, envs, list, pillar, envs}
		}},
		{2018, func(h *Habits) { h.SendsExtraData, h.Syncs = true, 14 }},
		{2019, func(h *Habits) { h.Syncs = 16 }},
		{3000, func(h *Habits) { h.Syncs = 17 }},
		{3001, func(h *Habits) {
			h.StateOpening, h.HighstateOpening = []string{opts, pillar, list}, []string{opts, pillar, envs}
		}},
		{3003, func(h *Habits) { h.TopsCommand = "_master_tops" }},
		{3005, func(h *Habits) {
			h.Resends, h.KeepsConnection, h.FileConnections, h.Stamped = true, true, PerRequest, []string{"_return", "_minion_event"}
		}},
		{3006, func(h *Habits) {
			h.ReturnsUser, h.FileConnections, h.RecurseOpening = true, PerJob, []Listing{{Cmd: list}, {Cmd: dirs}, {Cmd: dirs, Narrowed: true}}
		}},
		{3007, func(h *Habits) { h.Stamped, h.GreetsTwice = []string{"_return"}, true }},
		{3008, func(h *Habits) {
			h.StartsOver, h.GreetsTwice = true, false
			h.RegistersResources, h.FindsFiles, h.Syncs, h.RecurseOpening = true, false, 18, []Listing{{Cmd: dirs}}
		}},
	}
}

type change struct {
	series int
	apply  func(*Habits)
}

// Parse reads a version such as 3006.9, 2018.3.3 or 3008.0rc1+12.gabc.
func Parse(version string) (*Release, error) {
	parts := regexp.MustCompile(`^v?(\d{4})(?:\.(\d{1,4}))?(?:\.(\d{1,4}))?(?:\D|$)`).FindStringSubmatch(version)
	if parts == nil || parts[1] < "2016" {
		return nil, fmt.Errorf("%q is not a Salt release from 2016 on, such as 3006.9", version)
	}
	release := &Release{Version: version}
	for _, part := range slices.DeleteFunc(parts[1:], func(part string) bool { return part == "" }) {
		number, _ := strconv.Atoi(part)
		release.Numbers = append(release.Numbers, number)
	}
	for _, change := range history() {
		if change.series <= release.Numbers[0] {
			change.apply(&release.Habits)
		}
	}
	return release, nil
}

// ByDialect returns, for each dialect, a release that every master of that dialect can serve.
func ByDialect() map[channel.Dialect]*Release {
	releases := map[channel.Dialect]*Release{}
	for dialect, version := range map[channel.Dialect]string{channel.V0: "2018.3.3", channel.V2: "3006.9", channel.V3: "3007.14"} {
		releases[dialect], _ = Parse(version)
	}
	return releases
}
