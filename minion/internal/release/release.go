// Package release is the one table of what differs between the minions of Salt's releases.
package release

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"brine/internal/channel"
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
	// Resends: a request that times out is sent again. Before, a further try only made the wait longer.
	Resends bool
	// KeepsConnection: returns and events take turns on one lasting connection, instead of opening one each.
	KeepsConnection bool
	// ReturnsUser: a return names the user who published the job.
	ReturnsUser bool
	// RegistersResources: _register_resources follows the start and each pillar refresh.
	RegistersResources bool
	// StateOpening and HighstateOpening are the requests that a state run starts with, in order.
	StateOpening, HighstateOpening []string
	// TopsCommand asks for the master's additions to the top file.
	TopsCommand string
	// FindsFiles: _file_find follows the _file_hash that decides on a fetch.
	FindsFiles bool
}

// history lists what changed in each series, oldest first.
func history() []change {
	return []change{
		{2016, func(h *Habits) {
			h.AuthTimeout, h.TopsCommand = time.Minute, "_ext_nodes"
			h.StateOpening = []string{"_master_opts", "_file_envs", "_file_list", "_pillar"}
			h.HighstateOpening = h.StateOpening
		}},
		{2017, func(h *Habits) { h.AuthTimeout, h.FindsFiles = 5*time.Second, true }},
		{2019, func(h *Habits) {
			h.TopsCommand, h.StateOpening = "_master_tops", []string{"_master_opts", "_pillar", "_file_list"}
		}},
		{3005, func(h *Habits) { h.Resends, h.KeepsConnection = true, true }},
		{3006, func(h *Habits) { h.ReturnsUser = true }},
		{3008, func(h *Habits) { h.RegistersResources, h.FindsFiles = true, false }},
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
