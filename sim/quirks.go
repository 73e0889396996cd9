package sim

import (
	"slices"

	"brine/internal/exit"
	"brine/internal/suggest"
	"brine/master"
	"brine/minion"
)

// Quirk is the mechanism behind a known bug, which the built-in master or minion can take on.
type Quirk struct {
	Name, Summary string
	// Side is "master" or "minion".
	Side string
}

// Quirks lists the quirks that Options can name.
func Quirks() []Quirk {
	var all []Quirk
	for _, quirk := range master.Quirks() {
		all = append(all, Quirk{quirk.Name, quirk.Summary, "master"})
	}
	for _, quirk := range minion.Quirks() {
		all = append(all, Quirk{quirk.Name, quirk.Summary, "minion"})
	}
	return all
}

func sortQuirks(names []string) (ofMaster, ofMinion []string, err error) {
	all := Quirks()
	known := make([]string, len(all))
	for i, quirk := range all {
		known[i] = quirk.Name
	}
	for _, name := range names {
		switch i := slices.Index(known, name); {
		case i < 0:
			return nil, nil, exit.Badf("--quirk: %s", suggest.Unknown("quirk", name, known))
		case all[i].Side == "master":
			ofMaster = append(ofMaster, name)
		default:
			ofMinion = append(ofMinion, name)
		}
	}
	return ofMaster, ofMinion, nil
}
