package deploy

import (
	"brine/internal/py/value"
	"brine/internal/salt/realsalt"
	"brine/internal/salt/roots"
	"brine/scenarios"
)

// Estate is what a target serves of the user's own.
type Estate struct {
	// States and Pillars are the user's trees on this machine's disk.
	States, Pillars *roots.Roots
	// OtherBackends and ExternalPillar are set if the master has files, or pillar, from elsewhere too.
	OtherBackends, ExternalPillar bool
	// Options are the master's, as the user chose them.
	Options *value.Map
	// MinionSalt is nil if real minions are built in. Executable is the flag of that name.
	MinionSalt *realsalt.Install
	Executable string
}

// EstateKeeper is a Target that can serve the user's trees.
type EstateKeeper interface {
	Estate(*scenarios.Scenario) Estate
}
