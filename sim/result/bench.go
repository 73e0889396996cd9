package result

import (
	"time"

	"brine/sim/history"
)

// BenchFormat is the version of bench.json that this release writes.
const BenchFormat = 1

// Bench says which of two Salts or configurations costs more.
type Bench struct {
	Format int `json:"format"`
	// Verdict is Fail for a regression, and Pass only if every figure is shown to be within its tolerance.
	Verdict  Verdict   `json:"verdict"`
	Scenario string    `json:"scenario"`
	Base     BenchSide `json:"base"`
	Head     BenchSide `json:"head"`
	Started  time.Time `json:"started"`
	Seconds  float64   `json:"seconds"`
	// Sittings counts the times that both sides were started afresh.
	Sittings int `json:"sittings"`
	// Confidence is that with which no figure shows a change that is not there.
	Confidence float64  `json:"confidence"`
	Figures    []Figure `json:"figures"`
	// Problems ended the comparison, and Notes say what it left out.
	Problems []string       `json:"problems"`
	Notes    []string       `json:"notes"`
	Profiles []ProfileDiff  `json:"profiles,omitempty"`
	Repeat   history.Repeat `json:"repeat"`
}

// BenchSide is one of the two.
type BenchSide struct {
	Name   string         `json:"name"`
	Target history.Target `json:"target"`
}

// Finding is what a comparison says of one figure.
type Finding string

// The findings. Better is within the tolerance too.
const (
	Regression      Finding = "regression"
	Better          Finding = "better"
	WithinTolerance Finding = "within tolerance"
	Undecided       Finding = "undecided"
)

// Figure is one cost on both sides.
type Figure struct {
	Name string `json:"name"`
	// Unit is that of Base and Head: ms, bytes, or for stalls a share of the requests.
	Unit string  `json:"unit"`
	Base float64 `json:"base"`
	Head float64 `json:"head"`
	// Ratio is Head over Base. Stalls have none.
	Ratio float64 `json:"ratio,omitempty"`
	// Change is Ratio less 1, or for stalls Head less Base. Its interval is nil while there are too few rounds for one.
	Change    float64     `json:"change"`
	Interval  *[2]float64 `json:"interval"`
	Tolerance float64     `json:"tolerance"`
	Rounds    int         `json:"rounds"`
	Finding   Finding     `json:"finding"`
}

// ProfileDiff sets the two sides' profiles under one load against each other.
type ProfileDiff struct {
	// Figure is the one that it explains.
	Figure string `json:"figure"`
	// Waiting is set if it has the time that threads waited, and not only that in which they ran.
	Waiting bool `json:"waiting"`
	// Grew has the functions that took more time in the head beyond chance, the surest first.
	Grew []Growth `json:"grew"`
	// Stacks are by role, for the page.
	Stacks map[string][]StackCost `json:"-"`
}

// Growth has a function's milliseconds for each request, with those of what it calls.
type Growth struct {
	Function string  `json:"function"`
	BaseMS   float64 `json:"base_ms"`
	HeadMS   float64 `json:"head_ms"`
}

// StackCost has a stack's frames, from the outermost, and its cost on each side.
type StackCost struct {
	Frames     []string
	Base, Head float64
}
