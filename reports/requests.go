package reports

import (
	"slices"
	"strings"

	"brine/sim/result"
)

// The rows that a table of requests has at most, on a terminal and on a page.
const summaryShares, pageShares = 8, 30

// requestTables has the costliest commands, parts of the tree and groups. It leaves out a breakdown that would say nothing.
func requestTables(r *result.Result, most int) (tables []table) {
	if r.Requests == nil || len(r.Requests.ByCommand) == 0 {
		return nil
	}
	tables = append(tables, shareTable("command", r.Requests.ByCommand, most))
	if slices.ContainsFunc(r.Requests.ByPart, func(s result.RequestShare) bool { return !strings.HasPrefix(s.Name, "(") && s.Name != "brine" }) {
		tables = append(tables, shareTable("formula or SLS", r.Requests.ByPart, most))
	}
	if groups := slices.DeleteFunc(slices.Clone(r.Requests.ByGroup), func(s result.RequestShare) bool { return strings.HasPrefix(s.Name, "(") }); len(groups) > 1 {
		tables = append(tables, shareTable("group", r.Requests.ByGroup, most))
	}
	return tables
}

func shareTable(by string, shares []result.RequestShare, most int) table {
	if len(shares) > most {
		rest := result.RequestShare{Name: count(len(shares)-most+1) + " more"}
		for _, s := range shares[most-1:] {
			rest.Count, rest.MasterSeconds, rest.WaitSeconds = rest.Count+s.Count, rest.MasterSeconds+s.MasterSeconds, rest.WaitSeconds+s.WaitSeconds
		}
		shares = append(shares[:most-1:most-1], rest)
	}
	t := table{Labels: 1}
	t.add(by, "requests", "master's time", "mean wait")
	for _, s := range shares {
		t.add(s.Name, count(s.Count), millis(1000*s.MasterSeconds), millis(1000*s.WaitSeconds/float64(max(s.Count, 1))))
	}
	return t
}

func caveatLines(r *result.Result) (lines []string) {
	for _, caveat := range r.Caveats {
		lines = append(lines, caveat.Text)
	}
	return lines
}
